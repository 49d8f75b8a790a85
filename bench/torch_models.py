"""Exports a Particle Transformer and a tagger like ATLAS's GN2 into a folder, with seeded weights.

It runs in an environment of its own: see suite/taggers.py.
"""

import math
import sys
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

WIDTH, HEADS = 128, 8


def perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for k, n in zip(widths, widths[1:], strict=False) for layer in (nn.Linear(k, n), nn.GELU())]
    return nn.Sequential(*layers[:-1])


def pair_features(vectors: Tensor) -> Tensor:
    """The logarithms of each pair's angle, relative transverse momentum, momentum share and mass: [batch, 4, n, n]."""
    px, py, pz, energy = vectors.unbind(1)
    pt = (px**2 + py**2).clamp(min=1e-8).sqrt()
    rapidity = 0.5 * ((energy + pz).clamp(min=1e-8) / (energy - pz).clamp(min=1e-8)).log()
    phi = torch.atan2(py, px)
    turn = (phi[:, :, None] - phi[:, None] + math.pi) % (2 * math.pi) - math.pi
    angle = ((rapidity[:, :, None] - rapidity[:, None]) ** 2 + turn**2).sqrt()
    softer = torch.minimum(pt[:, :, None], pt[:, None])
    space, time = ((vectors[..., None] + vectors[:, :, None]) ** 2).split([3, 1], 1)
    features = [angle, softer * angle, softer / (pt[:, :, None] + pt[:, None]), time[:, 0] - space.sum(1)]
    return torch.stack(features, 1).clamp(min=1e-2).log()


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before, self.after = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, HEADS)
        self.feed = nn.Sequential(nn.LayerNorm(WIDTH), perceptron(WIDTH, 4 * WIDTH, WIDTH))

    def forward(self, query: Tensor, keys: Tensor, padding: Tensor, bias: Tensor | None = None) -> Tensor:
        seen = self.before(keys)
        asking = seen if query is keys else self.before(query)
        x = query + self.after(self.attention(asking, seen, seen, padding, attn_mask=bias)[0])
        return x + self.feed(x)


class ParticleTransformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale, self.embed = nn.BatchNorm1d(17), perceptron(17, WIDTH, 4 * WIDTH, WIDTH)
        self.pairs = nn.Sequential(
            nn.Conv2d(4, 32, 1), nn.GELU(), nn.Conv2d(32, 32, 1), nn.GELU(), nn.Conv2d(32, HEADS, 1)
        )
        self.blocks, self.gather = nn.ModuleList(Block() for _ in range(3)), Block()
        self.token, self.classes = nn.Parameter(torch.randn(1, 1, WIDTH)), nn.Linear(WIDTH, 10)

    def forward(self, features: Tensor, vectors: Tensor, mask: Tensor) -> Tensor:
        padding = torch.zeros_like(mask[:, 0]).masked_fill(mask[:, 0] == 0, -math.inf)
        x = self.embed(self.scale(features).permute(2, 0, 1))
        bias = self.pairs(pair_features(vectors)).flatten(0, 1)
        for block in self.blocks:
            x = block(x, x, padding, bias)
        token = self.token.expand(1, x.shape[1], -1)
        token = self.gather(token, torch.cat([token, x]), nn.functional.pad(padding, (1, 0)))
        return self.classes(token[0]).softmax(1)


class TrackLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.out, self.feed = (
            nn.Linear(WIDTH, WIDTH),
            nn.Sequential(nn.LayerNorm(WIDTH), perceptron(WIDTH, 2 * WIDTH, WIDTH)),
        )

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        q, k, v = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in self.project(x).chunk(3, 2))
        x = x + self.out(
            nn.functional.scaled_dot_product_attention(q, k, v, real[:, None, None]).transpose(1, 2).flatten(2)
        )
        return x + self.feed(x)


class TrackTagger(nn.Module):
    """One jet and its tracks in; its flavour, each track's origin, and a score for each pair's vertex out."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.layers = perceptron(21, 256, WIDTH), nn.ModuleList(TrackLayer() for _ in range(4))
        self.gate, self.flavour = nn.Linear(WIDTH, 1), perceptron(WIDTH, 128, 64, 32, 4)
        self.origin, self.vertex = perceptron(2 * WIDTH, 64, 32, 8), perceptron(3 * WIDTH, 32, 1)

    def forward(self, jet: Tensor, tracks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        count = tracks.shape[0]
        x = self.embed(torch.cat([jet.expand(count, -1), tracks], 1))[None]
        for layer in self.layers:
            x = layer(x, ~tracks[None, :, 0].isnan())
        pooled = (self.gate(x).softmax(1) * x).sum(1)
        pairs = [
            pooled[None].expand(count, count, -1),
            x.expand(count, -1, -1),
            x.transpose(0, 1).expand(-1, count, -1),
        ]
        origin = self.origin(torch.cat([pooled.expand(count, -1), x[0]], 1))
        return self.flavour(pooled).softmax(1), origin, self.vertex(torch.cat(pairs, 2))[..., 0]


def export(model: nn.Module, stem: Path, inputs: Mapping[str, tuple[int | str, ...]]) -> None:
    example = tuple(
        torch.rand([{"batch": 2, "n": 11}.get(str(axis), axis) for axis in shape]) for shape in inputs.values()
    )
    axes = {name: {i: axis for i, axis in enumerate(shape) if isinstance(axis, str)} for name, shape in inputs.items()}
    torch.onnx.export(
        model.eval(), example, f"{stem}.onnx", input_names=list(inputs), dynamic_shapes=axes, external_data=False
    )


if __name__ == "__main__":
    torch.manual_seed(0)
    particles = {"features": ("batch", 17, "n"), "vectors": ("batch", 4, "n"), "mask": ("batch", 1, "n")}
    export(ParticleTransformer(), Path(sys.argv[1], "particle_transformer"), particles)
    export(TrackTagger(), Path(sys.argv[1], "track_tagger"), {"jet": (1, 2), "tracks": ("n", 19)})
