"""Writes models that reach every kernel into a folder: random graphs, dense layers, and large operands."""

import itertools
import sys
from pathlib import Path

import numpy as np
import onnx

from ml_models import ml_model, random_forest, rows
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

# The paths that only large operands take.
LARGE = {
    "softmax": "y = Softmax(x)",
    "log_softmax": "y = LogSoftmax(x)",
    "power": "a = Abs(x) y = Pow(a, x)",
    "sum": "y = ReduceSum(x, first)",
    "extreme": "y = ReduceMax(x)",
    "top": "y, i = TopK(x, one)",
    "product": "t = Transpose(x) y = MatMul(t, x)",
    "column": "s = ReduceSum(x, first) t = Transpose(s) y = MatMul(x, t)",
}
for name, body in LARGE.items():
    for width in [3, 7, 13, 70]:
        model = build(f"(float[301, {width}] x) => (float[m, n] y)", body, first=[0], one=[1])
        onnx.save(model, folder / f"large_{name}_{width}.onnx")

# Tables of small layers across the lanes, and of wide ones that skip zeros.
for widths in [(7, 7, 6), (16, 64, 32), (8, 71, 35), (5, 100, 130)]:
    weights = {"v": normal(rng, *widths[:2]), "c": normal(rng, widths[1]) - 2, "w": normal(rng, *widths[1:])}
    model = build(
        f"(float[150, {widths[0]}] x) => (float[] y)", "s = Gemm(x, v, c) h = Relu(s) y = MatMul(h, w)", **weights
    )
    onnx.save(model, folder / f"table_{widths[1]}.onnx")

# Layers in integers, with and without zeros to skip; attention; recurrence; and selections.
for depth, width in [(48, 86), (65, 64), (257, 16), (257, 130), (513, 200)]:
    weights = {"v": normal(rng, 8, depth), "w": normal(rng, depth, width)}
    between = "Relu" if depth > 500 else "Elu"
    model = build(
        "(float[b, 8] x) => (float[b, n] y)", f"s = MatMul(x, v) h = {between}(s) y = MatMul(h, w)", **weights
    )
    onnx.save(model, folder / f"integers_{depth}_{width}.onnx")
for length in [7, 20, 50, 70, 131]:
    body = "t = Transpose<perm=[0, 2, 1]>(x) s = MatMul(x, t) a = Add(s, m) p = Softmax(a) y = MatMul(p, x)"
    model = build(f"(float[b, {length}, 7] x, float[b, {length}, {length}] m) => (float[b, n, 7] y)", body)
    onnx.save(model, folder / f"attention_{length}.onnx")
for size, (name, gates) in itertools.product([4, 9, 24, 50], [("LSTM", 4), ("GRU", 3), ("RNN", 1)]):
    weights = {"w": normal(rng, 2, gates * size, 3), "r": normal(rng, 2, gates * size, size) / size}
    body = f't = Transpose<perm=[1, 0, 2]>(x) y = {name}<hidden_size={size}, direction="bidirectional">(t, w, r)'
    onnx.save(build("(float[b, 5, 3] x) => (float[] y)", body, **weights), folder / f"{name}_{size}.onnx")
for channels in [3, 16, 21]:
    selection = np.eye(150, dtype=np.float32)[:, rng.integers(0, 150, 900)]
    body = "g = MatMul(x, w) y = MatMul(g, v)"
    onnx.save(
        build(f"(float[b, {channels}, 150] x) => (float[] y)", body, w=selection, v=selection.T),
        folder / f"selection_{channels}.onnx",
    )

# Forests, with enough rows for the kernel that takes a table.
for leaves in [8, 40, 300]:
    forest = random_forest(rng, "target", lambda tree: {tree % 2: rng.normal()}, leaves=leaves)
    model = onnx.load_from_string(ml_model("TreeEnsembleRegressor", [rows(rng)], n_targets=2, **forest))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 150
    onnx.save(model, folder / f"forest_{leaves}.onnx")
