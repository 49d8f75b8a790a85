"""Writes models that reach every kernel into a folder: random graphs, and dense layers of many widths."""

import sys
from pathlib import Path

import numpy as np
import onnx

from native_models import build, normal
from random_graphs.check import generate

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for seed in range(500):
    graph, outputs = generate(seed)
    onnx.save(graph.extract(outputs)[0], folder / f"random_{seed}.onnx")

rng = np.random.default_rng(0)
for name, dtype in {"float": np.float32, "double": np.float64}.items():
    for width in [*range(1, 20), *range(23, 270, 7)]:
        model = build(
            f"({name}[b, 70] x) => ({name}[b, {width}] y, {name}[b, {width}] z)",
            "h = Relu(x) y = Gemm(h, w, c) z = Tanh(y)",
            w=normal(rng, 70, width, dtype=dtype) / 8,
            c=normal(rng, width, dtype=dtype),
        )
        onnx.save(model, folder / f"dense_{name}_{width}.onnx")
