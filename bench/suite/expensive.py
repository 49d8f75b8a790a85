"""The models that an analysis spends its time on: in fast precision, in batches, and with padded inputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import geometric_mean

import numpy as np
import onnx

import inloop

from .case import SHARED, Case, Event, Json
from .comparison import ESSENTIAL, Comparison
from .generated import Network, perceptron
from .harness import Harness
from .taggers import tagger_cases
from .targets import ANY_MODEL, best, figure, speedup

LARGE = 100_000


def parameters(case: Case) -> int:
    graph = onnx.load(case.model).graph
    constants = [node.attribute[0].t for node in graph.node if node.op_type == "Constant"]
    return sum(int(np.prod(tensor.dims)) for tensor in [*graph.initializer, *constants])


def is_recurrent(case: Case) -> bool:
    return any(node.op_type in ("GRU", "LSTM", "RNN") for node in onnx.load(case.model).graph.node)


def has_a_batch_axis(case: Case) -> bool:
    event, model = case.draw(np.random.default_rng(0)), inloop.Model(case.model)
    has_maps = any(node.op_type == "ZipMap" for node in onnx.load(case.model).graph.node)  # The harness reads one map.
    return not has_maps and all(
        x.shape and not isinstance(x.shape[0], int) and len(event[x.name]) == 1 for x in model.inputs
    )


def in_batches(case: Case, rows: int) -> Case:
    """A row whose lengths differ from the first one's is replaced by that."""

    def draw(rng: np.random.Generator) -> Event:
        first = case.draw(rng)
        others = [case.draw(rng) for _ in range(rows - 1)]
        return {
            name: np.concatenate([x, *(y[name] if y[name].shape == x.shape else x for y in others)])
            for name, x in first.items()
        }

    return replace(case, name=f"{case.name}_{rows}", family="large", draw=draw)


def double_b_tagger(resets_first: bool) -> Network:
    """Two GRUs in the shape of CMS's DeepDoubleX, over 60 tracks and 5 vertices."""
    net, states = Network(tracks=["batch", 60, 8], vertices=["batch", 5, 2]), []
    for name, features in (("tracks", 8), ("vertices", 2)):
        x = net.op("Transpose", net.op("Relu", net.dense(name, [features, 32, 32])), perm=[1, 0, 2])
        weights = net.random(1, 150, 32), net.random(1, 150, 50), net.random(1, 300)
        every = net.op("GRU", x, *weights, hidden_size=50, linear_before_reset=int(not resets_first))
        states.append(net.op("Squeeze", net.op("Gather", every, np.array(-1)), np.array([0])))
    net.op("Softmax", net.dense(net.op("Concat", *states, axis=1), [100, 100, 2]))
    return net


def padded_jet(rng: np.random.Generator) -> Event:
    """For the AK8 ParticleNet: 20 to 70 of its 100 particles, and up to 3 of its 7 vertices."""
    event: Event = {}
    for kind, features, length, real in (("pf", 25, 100, rng.integers(20, 71)), ("sv", 12, 7, rng.integers(0, 4))):
        mask = (np.arange(length) < real)[None, None].astype(np.float32)
        event |= {
            f"{kind}_{part}": mask * rng.standard_normal((1, n, length), np.float32)
            for part, n in (("points", 2), ("features", features))
        }
        event[f"{kind}_mask"] = mask
    return event


@dataclass(frozen=True)
class Expensive:
    harness: Harness
    cases: list[Case]

    def all(self) -> dict[str, Callable[[], Iterator[Json]]]:
        return {measure.__name__: measure for measure in (self.fast, self.batches, self.taggers)}

    def _over_ort(self, case: Case, seconds: float = 0.5) -> float:
        return speedup(Comparison(self.harness, seconds, ESSENTIAL).run(case))

    def fast(self) -> Iterator[Json]:
        wide = perceptron(30, 500, 500, 500, 1).case(self.harness.folder("models"), "relu_500x3", "dense-large")
        gains, errors, rng = [], {}, np.random.default_rng(0)
        for case in (case for case in [*self.cases, wide] if parameters(case) > LARGE):
            result = Comparison(self.harness, 0.5, ("inloop", "inloop_fast")).run(case)
            gains.append(best(result, "inloop") / best(result, "inloop_fast"))
            yield figure(f"fast over exact: {case.name}", gains[-1])
            exact, quick = inloop.Model(case.model), inloop.Model(case.model, precision="fast")
            name, events = exact.outputs[0].name, [case.draw(rng) for _ in range(31)]
            pairs = [(exact.run(event)[name], quick.run(event)[name]) for event in events]
            largest = max(np.abs(right).max() for right, _ in pairs)
            errors[case.name] = float(np.median([np.abs(right - y).max() for right, y in pairs]) / largest)
        yield figure(f"fast over exact, above {LARGE:,} parameters", geometric_mean(gains), at_least=1.5)
        worst = max(errors, key=errors.__getitem__)
        yield figure(
            f"fast precision's median error, worst case ({worst})", errors[worst], "of the largest", at_most=2e-3
        )

    def batches(self) -> Iterator[Json]:
        folder = self.harness.folder("models")
        taggers = [
            double_b_tagger(first).case(folder, name, "structured")
            for first, name in ((True, "gru_reset_first"), (False, "gru"))
        ]
        gains, recurrent = {}, []
        for case in filter(has_a_batch_axis, [*self.cases, *taggers]):
            is_slow = case.family == "structured" and not is_recurrent(case)
            for rows in (2, 3, 8) if is_slow else (2, 3, 8, 64):
                gains[f"{case.name}, {rows} rows"] = gain = self._over_ort(in_batches(case, rows), 0.2)
            if is_recurrent(case):
                recurrent.append(gain)
                yield figure(f"64 rows over batched ONNX Runtime: {case.name}", gain)
        yield figure("recurrent models in 64 rows, over batched ONNX Runtime", geometric_mean(recurrent), at_least=4)
        worst = min(gains, key=gains.__getitem__)
        yield figure(f"any batch over ONNX Runtime, worst case ({worst})", gains[worst], at_least=ANY_MODEL)

    def taggers(self) -> Iterator[Json]:
        cases = tagger_cases(self.harness.folder("models"))
        padded = SHARED.parent / "more_models" / "cms_particlenet_ak8.onnx"
        for case in [
            *cases,
            *([Case("padded_particlenet_ak8", "structured", padded, padded_jet)] if padded.exists() else []),
        ]:
            yield figure(f"{case.name} over ONNX Runtime", self._over_ort(case, 1), at_least=ANY_MODEL)
