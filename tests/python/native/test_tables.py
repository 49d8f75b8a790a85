"""The kernels that only many rows take: each row has the bits that it has alone."""

import numpy as np
import pytest

import inloop
from native_models import assert_as_specified, build, native, normal

every_set = pytest.mark.parametrize("instruction_set", inloop.instruction_sets())
SIZES = [2, 3, 7, 8, 13, 16, 17, 31, 48, 64, 65, 100, 256]


def perceptron(rng, widths, activation="Relu(z)", dtype=np.float32, shift=0.0, batch="b"):
    kind, weights, body = "float" if dtype == np.float32 else "double", {}, ["h0 = Identity(x)"]
    for i, (depth, width) in enumerate(zip(widths, widths[1:], strict=False)):
        weights[f"w{i}"] = normal(rng, depth, width, dtype=dtype) / dtype(depth**0.5)
        weights[f"c{i}"] = normal(rng, width, dtype=dtype) + dtype(shift)
        body += [f"z{i} = Gemm(h{i}, w{i}, c{i})", f"h{i + 1} = {activation.replace('(z', f'(z{i}')}"]
    signature = f"({kind}[{batch}, {widths[0]}] x) => ({kind}[{batch}, {widths[-1]}] y)"
    return build(signature, "\n".join([*body, f"y = Identity(z{len(widths) - 2})"]), **weights)


def assert_rows_keep_their_bits(model, x, instruction_set):
    engine = native(model, instruction_set)
    alone = np.concatenate([engine.run(row[None])["y"] for row in x])
    for size in SIZES:
        np.testing.assert_array_equal(engine.run_rows(x[-size:])["y"], alone[-size:], f"{size} rows")
    if instruction_set != "portable":
        np.testing.assert_array_equal(native(model).run_rows(x)["y"], alone)


@every_set
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("activation", ["Relu(z)", "LeakyRelu(z)", "Tanh(z)"])
@pytest.mark.parametrize(
    "widths",
    [(7, 7, 6, 1), (1, 3, 2), (13, 8, 1), (16, 64, 32, 32, 5), (8, 71, 35, 3), (25, 100, 50, 1), (30, 5)],
    ids=str,
)
def test_small_networks_across_lanes(instruction_set, widths, activation, dtype):
    rng = np.random.default_rng(0)
    model, x = perceptron(rng, widths, activation, dtype, shift=-0.5), normal(rng, 256, widths[0], dtype=dtype)
    assert_as_specified(model, {"x": x}, instruction_set)
    x[5, 0], x[-3, -1] = np.nan, np.inf
    assert_rows_keep_their_bits(model, x, instruction_set)


@every_set
def test_a_small_network_that_was_written_for_one_row(instruction_set):
    rng = np.random.default_rng(0)
    assert_rows_keep_their_bits(perceptron(rng, (9, 12, 12, 2), batch="1"), normal(rng, 256, 9), instruction_set)


@every_set
@pytest.mark.parametrize("shift", [-1.5, 0, 3], ids=["mostly zeros", "half", "no zeros"])
@pytest.mark.parametrize("widths", [(5, 100, 100, 2), (5, 49, 130, 65), (5, 300, 257, 48), (5, 2048, 70)], ids=str)
def test_zeros_across_a_few_rows(instruction_set, widths, shift):
    rng = np.random.default_rng(0)
    model, x = perceptron(rng, widths, shift=shift), normal(rng, 256, 5)
    assert_as_specified(model, {"x": x}, instruction_set)
    x[100:200] *= 30  # Blocks that have fewer zeros than their neighbours.
    x[-2, 0] = np.nan
    assert_rows_keep_their_bits(model, x, instruction_set)


@every_set
@pytest.mark.parametrize("widths", [(5, 100, 100), (8, 71, 35, 3)], ids=str)
def test_a_zero_times_an_infinite_weight_is_nan(instruction_set, widths):
    rng = np.random.default_rng(0)
    model = perceptron(rng, widths, dtype=np.float32, shift=-100)
    second = next(tensor for tensor in model.graph.initializer if tensor.name == "w1")
    second.raw_data = np.float32(np.inf).tobytes() + second.raw_data[4:]
    assert np.isnan(native(model, instruction_set).run_rows(normal(rng, 64, widths[0]))["y"][:, 0]).all()


@every_set
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "scaling",
    [
        "t = Sub(x, a)\n s = Div(t, c)",
        "t = Mul(x, a)\n u = Add(t, c)\n s = Mul(u, k)",
        "s = Mul(x, k)",
        "t = Sub(a, x)\n s = Div(c, t)",
        "t = Sub(x, a)\n s = Mul(t, x)",
        "t = Sub(x, a)\n u = Mul(t, c)\n s = Add(t, u)",
        "t = Slice(x, last, before, one, back)\n s = Div(t, c)",
    ],
)
@pytest.mark.parametrize("end", ["y = Gemm(r, v)", "g = Gemm(r, v)\n m = ReduceMax(s, one)\n y = Add(g, m)"])
def test_features_that_are_scaled_before_a_small_network(instruction_set, dtype, scaling, end):
    rng, kind = np.random.default_rng(0), "float" if dtype == np.float32 else "double"
    shapes = {"a": (9,), "c": (9,), "k": (1,), "w": (9, 10), "v": (10, 3)}
    constants = {name: normal(rng, *shape, dtype=dtype) for name, shape in shapes.items()}
    constants |= {name: np.array([at]) for name, at in {"last": -1, "before": -10, "one": 1, "back": -1}.items()}
    body = f"{scaling}\n z = Gemm(s, w)\n r = Relu(z)\n {end}"
    model, x = build(f"({kind}[b, 9] x) => ({kind}[b, 3] y)", body, **constants), normal(rng, 256, 9, dtype=dtype)
    assert_as_specified(model, {"x": x}, instruction_set)
    assert_rows_keep_their_bits(model, x, instruction_set)


@every_set
@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize("classes", range(1, 11))
def test_the_probabilities_of_a_few_classes(instruction_set, operator, classes):
    x = 30 * normal(np.random.default_rng(0), 256, classes) ** 3
    model = build(f"(float[b, {classes}] x) => (float[b, {classes}] y)", f"y = {operator}(x)")
    logarithms = x - np.logaddexp.reduce(x.astype("f8"), axis=1, keepdims=True)
    expected = np.exp(logarithms) if operator == "Softmax" else logarithms
    np.testing.assert_allclose(native(model, instruction_set).run(x)["y"], expected, rtol=1e-6, atol=3e-7)
    x[-20, 0], x[-21, -1], x[-22, -1], x[-23, 0], x[-24] = np.nan, np.nan, np.inf, -np.inf, -np.inf
    assert_rows_keep_their_bits(model, x, instruction_set)


@pytest.mark.parametrize("operator", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_best_class_of_many_rows(operator, classes):
    x = np.random.default_rng(0).choice(np.array([0, 1, 2, np.nan, np.inf, -np.inf], "f4"), (150, classes))
    model = build(f"(float[b, {classes}] x) => (int64[b] y)", f"y = {operator}<axis = 1, keepdims = 0>(x)")
    np.testing.assert_array_equal(native(model).run(x)["y"], getattr(np, operator.lower())(x, axis=1))


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 1, 2, 3], [0, 2, 1], [1, 2, 3], [0, 1]], ids=str)
def test_the_label_of_the_best_class(labels):
    x, labels = normal(np.random.default_rng(0), 50, 3), np.array(labels, "i4")
    body = "i = ArgMax<axis = 1, keepdims = 0>(x)\n y = Gather(labels, i)"
    model = native(build("(float[b, 3] x) => (int32[b] y)", body, labels=labels))
    if len(labels) < 3:
        with pytest.raises(inloop.Error, match="index 2"):
            model.run(x)
    else:
        np.testing.assert_array_equal(model.run(x)["y"], labels[x.argmax(axis=1)], strict=True)
