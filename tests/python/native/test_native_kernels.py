"""The kernels at every width and remainder, on every instruction set, against a plain reference."""

import itertools

import numpy as np
import pytest

import inloop
from native_models import assert_as_specified, build, native, normal, steps

pytestmark = pytest.mark.parametrize("instruction_set", inloop.instruction_sets())

WIDTHS = [1, 2, 3, 4, 5, 8, 9, 16, 17, 24, 32, 33, 48, 64, 80, 100, 112, 113, 130, 225, 260]
TYPES = {"float": np.float32, "double": np.float64}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("activation", ["LeakyRelu", "Neg"])  # One acts in registers, and one on the stored rows.
@pytest.mark.parametrize("type_name", TYPES)
def test_dense_row_is_right_and_the_same_in_any_batch(rng, instruction_set, type_name, activation):
    dtype = TYPES[type_name]
    for depth, width in itertools.product([1, 7, 33, 130], WIDTHS):
        model = build(
            f"({type_name}[b, {depth}] x) => ({type_name}[b, {width}] y)",
            f"h = Relu(x) z = Gemm(h, w, c) y = {activation}(z)",
            w=normal(rng, depth, width, dtype=dtype),
            c=normal(rng, width, dtype=dtype),
        )
        x = normal(rng, 83, depth, dtype=dtype)
        together = assert_as_specified(model, {"x": x}, instruction_set)["y"]
        engine = native(model, instruction_set)
        for rows in [0, 1, 2, 3, 4, 5, 7, 13]:
            np.testing.assert_array_equal(engine.run({"x": x[9 : 9 + rows]})["y"], together[9 : 9 + rows])


@pytest.mark.parametrize("low, high", [(0, 6), (0, 0.5), (0, -1), (0, np.inf), (-1, 1)])
def test_a_clipped_layer(rng, instruction_set, low, high):
    for width, rows in itertools.product([1, 3, 24, 530], [1, 2, 23]):
        model = build(
            f"(float[b, 16] x) => (float[b, {width}] y)",
            "z = MatMul(x, w) y = Clip(z, low, high)",
            w=normal(rng, 16, width),
            low=np.float32(low),
            high=np.float32(high),
        )
        plain = build(f"(float[b, 16] x) => (float[b, {width}] y)", "y = MatMul(x, w)")
        plain.graph.initializer.append(model.graph.initializer[0])
        x = normal(rng, rows, 16)
        x[1:2, 0] = np.nan
        expected = np.clip(native(plain, instruction_set).run({"x": x})["y"], low, high)
        np.testing.assert_array_equal(native(model, instruction_set).run({"x": x})["y"], expected)
        assert steps(model)[0].endswith("+ max + min") == (low == 0 < high)


def test_zeros_are_not_skipped_against_infinite_weights(rng, instruction_set):
    w = normal(rng, 64, 128)
    w[5, 7] = np.inf
    model = build("(float[1, 64] x) => (float[1, 128] y)", "h = Relu(x) y = MatMul(h, w)", w=w)
    y = native(model, instruction_set).run({"x": -np.ones((1, 64), np.float32)})["y"]
    assert np.flatnonzero(np.isnan(y)).tolist() == [7]


def test_product_of_two_inputs(rng, instruction_set):
    model = build("(float[2, m, k] a, float[2, k, n] b) => (float[2, m, n] y)", "y = MatMul(a, b)")
    for m, k, n in itertools.product([1, 6, 7, 75], [0, 1, 19], [1, 7, 16, 33, 50, 70, 521]):
        assert_as_specified(model, {"a": normal(rng, 2, m, k), "b": normal(rng, 2, k, n)}, instruction_set)


@pytest.mark.parametrize("type_name", TYPES)
def test_a_large_product_has_the_bits_of_its_rows_alone(rng, instruction_set, type_name):
    """Many rows have the right operand copied into panels, a few do not, and one has its own kernel."""
    dtype = TYPES[type_name]
    model = build(f"({type_name}[2, m, k] a, {type_name}[2, k, n] b) => ({type_name}[2, m, n] y)", "y = MatMul(a, b)")
    engine = native(model, instruction_set)
    for k, n in [(130, 128), (200, 83), (600, 33), (17, 1001), (130, 128)]:
        a, b = normal(rng, 2, 53, k, dtype=dtype), normal(rng, 2, k, n, dtype=dtype)
        together = assert_as_specified(model, {"a": a, "b": b}, instruction_set)["y"]
        for rows in [53, 5, 1]:
            np.testing.assert_array_equal(engine.run({"a": a[:, :rows], "b": b})["y"], together[:, :rows])


@pytest.mark.parametrize("type_name", TYPES)
def test_product_with_a_computed_column(rng, instruction_set, type_name):
    dtype = TYPES[type_name]
    signature = f"({type_name}[2, m, k] a, {type_name}[2, k, 3] b) => ({type_name}[2, m, 1] y)"
    model = build(signature, "c = Gather<axis=2>(b, i) y = MatMul(a, c)", i=[1])
    engine = native(model, instruction_set)
    for k in [0, 1, 7, 8, 9, 70]:
        a, b = normal(rng, 2, 11, k, dtype=dtype), normal(rng, 2, k, 3, dtype=dtype)
        together = assert_as_specified(model, {"a": a, "b": b}, instruction_set)["y"]
        for rows in range(6):
            np.testing.assert_array_equal(engine.run({"a": a[:, :rows], "b": b})["y"], together[:, :rows])


@pytest.mark.parametrize("node", ["ReduceSum", "ReduceMax", "ReduceMin"])
def test_reduction_has_the_same_bits_in_any_layout(rng, instruction_set, node):
    rows = build("(float[m, n] x) => (float[m, 1] y)", f"y = {node}(x, a)", a=[1])
    columns = native(build("(float[n, m] x) => (float[1, m] y)", f"y = {node}(x, a)", a=[0]), instruction_set)
    for count, length in [*((19, n) for n in [*range(1, 20), 64, 101]), (67, 301), (531, 35), (4100, 33)]:
        x = normal(rng, count, length)
        by_row = assert_as_specified(rows, {"x": x}, instruction_set)["y"]
        np.testing.assert_array_equal(columns.run({"x": x.T})["y"].T, by_row)


@pytest.mark.parametrize("node", ["Softmax(x)", "LogSoftmax(x)", "LayerNormalization(x, g, c)"])
def test_function_of_rows(rng, instruction_set, node):
    for length in [3, 4, 5, 8, 9, 15, 16, 17, 23, 40, 64, 77]:
        signature = f"(float[m, {length}] x) => (float[m, {length}] y)"
        model = build(signature, f"y = {node}", g=normal(rng, length), c=normal(rng, length))
        assert_as_specified(model, {"x": normal(rng, 5, length)}, instruction_set)


@pytest.mark.parametrize("node", ["Softmax", "LogSoftmax"])
def test_a_softmax_does_not_depend_on_the_other_rows(rng, instruction_set, node):
    model = native(build("(float[m, n] x) => (float[m, n] y)", f"y = {node}(x)"), instruction_set)
    for length in [2, 7, 12, 16, 17, 37, 64]:
        x = 5 * normal(rng, 9, length)
        x[2, 0], x[5, 1:] = np.nan, -np.inf
        together = model.run({"x": x})["y"]
        assert np.isnan(together).any(axis=1).tolist() == [row == 2 for row in range(9)]
        np.testing.assert_array_equal(together, [model.run({"x": row[None]})["y"][0] for row in x])


@pytest.mark.parametrize("largest", [0, 1])
@pytest.mark.parametrize("type_name", TYPES)
def test_top_k_of_long_rows(rng, instruction_set, type_name, largest):
    signature = f"({type_name}[m, n] x, int64[1] k) => ({type_name}[m, c] y, int64[m, c] i)"
    model = native(build(signature, f"y, i = TopK<largest={largest}>(x, k)"), instruction_set)
    for length, k in itertools.product([31, 32, 100, 129, 256, 1000, 3001], [0, 1, 8, 9, 31, 64, 65, 500]):
        x = normal(rng, 7, length, dtype=TYPES[type_name])
        x[1], x[2], x[3], x[4] = np.round(x[1]), np.sort(x[2]), -np.sort(x[3]), np.copysign(0, x[4])
        x[5, ::16] -= 9  # The best all fall in the same few groups.
        x[6, rng.integers(0, length, 12)] = [np.nan, -np.nan, np.inf, -np.inf] * 3
        keys = np.where(np.isnan(x), 200, np.clip(x, -100, 100))
        expected = np.argsort(-keys if largest else keys, kind="stable")[:, :k]
        np.testing.assert_array_equal(model.run({"x": x, "k": [min(k, length)]})["i"], expected)


@pytest.mark.parametrize("node", ["ArgMax", "ArgMin"])
def test_the_first_or_last_extreme_is_found(rng, instruction_set, node):
    find = getattr(np, node.lower())
    for last, axis in itertools.product([0, 1], [0, 1]):
        body = f"y = {node}<axis={axis}, keepdims=0, select_last_index={last}>(x)"
        model = native(build("(float[m, n] x) => (int64[c] y)", body), instruction_set)
        for length in [1, 2, 3, 16, 17, 18, 90]:
            x = np.round(2 * normal(rng, 60, length))
            x[:20][rng.random((20, length)) < 2 / length] = np.nan
            expected = length - 1 - find(x[:, ::-1], axis=1) if last else find(x, axis=1)
            np.testing.assert_array_equal(model.run({"x": x if axis else x.T})["y"], expected)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_running_sum_along_any_axis(rng, instruction_set, axis):
    for exclusive, reverse in itertools.product([0, 1], [0, 1]):
        body = f"y = CumSum<exclusive={exclusive}, reverse={reverse}>(x, a)"
        model = native(build("(float[l, m, n] x) => (float[l, m, n] y)", body, a=axis), instruction_set)
        for shape in [(2, 3, 4), (3, 1, 9), (5, 9, 21), (0, 0, 9)]:
            x = normal(rng, *shape)
            ordered = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
            totals = np.cumsum(np.concatenate([np.zeros((1, *ordered.shape[1:]), x.dtype), ordered]), axis=0)
            expected = (totals[:-1] if exclusive else totals[1:])[:: -1 if reverse else 1]
            np.testing.assert_array_equal(model.run({"x": x})["y"], np.moveaxis(expected, 0, axis))


@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_breaks_ties_by_position(rng, instruction_set, largest):
    signature = "(float[m, n] x) => (float[m, 3] y, int64[m, 3] i)"
    model = build(signature, f"y, i = TopK<largest={largest}>(x, k)", k=[3])
    for length in [3, 8, 17, 128, 129, 300]:
        assert_as_specified(model, {"x": np.round(3 * normal(rng, 4, length))}, instruction_set)


@pytest.mark.parametrize("groups", [1, 2, 18])
def test_convolution(rng, instruction_set, groups):
    signature = "(float[b, 18, h, w] x) => (float[b, 18, h2, w2] y)"
    body = f"z = Conv<group={groups}, pads=[1, 0, 1, 2], strides=[1, 2]>(x, k, c) y = Tanh(z)"
    model = build(signature, body, k=normal(rng, 18, 18 // groups, 3, 2) / 8, c=normal(rng, 18))
    for height, width in [(1, 1), (9, 13), (3, 170)]:
        assert_as_specified(model, {"x": normal(rng, 2, 18, height, width)}, instruction_set)


@pytest.mark.parametrize("outputs", [1, 2, 3, 4])
def test_convolution_to_few_channels(rng, instruction_set, outputs):
    for channels in [8, 12, 24]:
        signature = f"(float[b, {channels}, h, w] x) => (float[b, {outputs}, h, w] y)"
        model = build(signature, "y = Conv<pads=[1, 1, 1, 1]>(x, k)", k=normal(rng, outputs, channels, 3, 3))
        assert_as_specified(model, {"x": normal(rng, 2, channels, 5, 7)}, instruction_set)


@pytest.mark.parametrize("outputs", [1, 2, 4, 5])
def test_convolution_of_a_waveform(rng, instruction_set, outputs):
    for taps, stride, dilation in itertools.product([15, 16, 33], [1, 3], [1, 2]):
        body = f"z = Conv<strides=[{stride}], dilations=[{dilation}], pads=[2, 0]>(x, k, c) y = Relu(z)"
        signature = f"(float[b, 1, n] x) => (float[b, {outputs}, m] y)"
        model = build(signature, body, k=normal(rng, outputs, 1, taps), c=normal(rng, outputs))
        assert_as_specified(model, {"x": normal(rng, 2, 1, 101)}, instruction_set)


@pytest.mark.parametrize("padding", ["pads=[0, 1, 2, 1]", 'auto_pad="SAME_LOWER"', 'auto_pad="SAME_UPPER"'])
def test_an_average_counts_pads_that_differ_between_the_ends(rng, instruction_set, padding):
    """ONNX Runtime gets these wrong."""
    body = f"y = AveragePool<count_include_pad=1, kernel_shape=[5, 2], {padding}>(x)"
    model = build("(float[1, 3, h, w] x) => (float[1, 3, p, q] y)", body)
    assert_as_specified(model, {"x": normal(rng, 1, 3, 9, 5)}, instruction_set)


def test_a_few_columns_gathered_from_many_rows(rng, instruction_set):
    for width, picked in itertools.product([3, 4, 8, 16, 20], [3, 4, 8, 16]):
        signature = f"(float[m, {width}] x) => (float[m, {picked}] y)"
        model = build(signature, "y = Gather<axis=1>(x, i)", i=rng.integers(-width, width, picked))
        for rows in [9, 75]:
            assert_as_specified(model, {"x": normal(rng, rows, width)}, instruction_set)


def test_transposed_convolution_in_every_phase(rng, instruction_set):
    for taps, stride, dilation in itertools.product([1, 2, 3, 5], [1, 2, 3, 4], [1, 2, 3]):
        body = f"y = ConvTranspose<strides=[{stride}], dilations=[{dilation}], pads=[1, 0]>(x, k)"
        model = build("(float[1, 3, n] x) => (float[1, 5, m] y)", body, k=normal(rng, 3, 5, taps))
        assert_as_specified(model, {"x": normal(rng, 1, 3, 6)}, instruction_set)


def test_valid_padding_never_overhangs(instruction_set):
    body = 'y = MaxPool<auto_pad="VALID", ceil_mode=1, kernel_shape=[2], strides=[2]>(x)'
    model = native(build("(float[1, 1, n] x) => (float[1, 1, m] y)", body), instruction_set)
    assert model.run(np.float32([[[1, 2, 3, 4, 5]]]))["y"].tolist() == [[[2, 4]]]


def test_a_cut_may_reach_into_the_padding(instruction_set):
    proto = build("(float[n] x, int64[2] p) => (float[m] y)", "y = Pad(x, p, fill)", fill=np.float32(9))
    model = native(proto, instruction_set)
    for before, after in itertools.product(range(-5, 4), repeat=2):
        if 3 + before + after >= 0:
            expected = [i + 1 if 0 <= i < 3 else 9 for i in range(-before, 3 + after)]
            assert model.run({"x": [1, 2, 3], "p": [before, after]})["y"].tolist() == expected


def test_same_padding_multiplies_the_length_by_the_stride(instruction_set):
    """Also where the stride passes the kernel, and ONNX Runtime's result is shorter."""
    body = 'y = ConvTranspose<auto_pad="SAME_UPPER", strides=[3]>(x, k)'
    model = native(build("(float[1, 1, n] x) => (float[1, 1, m] y)", body, k=np.float32([[[1, 10]]])), instruction_set)
    assert model.run(np.float32([[[1, 2]]]))["y"].tolist() == [[[1, 10, 0, 2, 20, 0]]]
