"""The steps that stand for a pattern: attention, selections, repeated rows, slices and look-ups."""

import itertools

import numpy as np
import pytest

import agreement
import inloop
from native_models import assert_as_specified, build, native, normal, steps

pytestmark = pytest.mark.parametrize("instruction_set", inloop.instruction_sets())

F = np.float32
HEADS = "(float[b, 2, q, 5] query, float[b, 2, k, 5] key, float[b, 2, k, 7] value{}) => (float[b, 2, q, 7] y)"
SCORES = "t = Transpose<perm=[0, 1, 3, 2]>(key) s = MatMul(query, t) "


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("mask", "middle", "step"),
    [
        (None, "p = Softmax(s)", "attention"),
        (None, "a = Div(s, three) p = Softmax(a)", "attention + div"),
        ("float[b, 2, q, k]", "a = Mul(s, three) c = Add(a, mask) p = Softmax(c)", "attention + mul + add"),
        ("float[b, 1, q, 1]", "a = Mul(s, mask) p = Softmax(a)", "attention + mul"),
        ("bool[b, 1, 1, k]", "a = Where(mask, s, low) p = Softmax(a)", "attention + where"),
        (
            "bool[1, 1, q, k]",
            "a = Where(mask, s, never) c = Softmax(a) n = IsNaN(c) p = Where(n, zero, c)",
            "attention + where, then equal, then bit_xor, then where",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_attention_that_is_spelled_out(rng, instruction_set, mask, middle, step):
    constants = {"three": F(3), "low": F(-1e9), "never": F(-np.inf), "zero": F(0)}
    model = build(
        HEADS.format(f", {mask} mask" if mask else ""), SCORES + middle + " y = MatMul(p, value)", **constants
    )
    assert [each for each in steps(model) if each != "copy"] == [step]
    for q, k in itertools.product([1, 7, 17, 31, 50, 65], [1, 9, 64, 131]):
        inputs = {
            "query": normal(rng, 2, 2, q, 5) / 3,
            "key": normal(rng, 2, 2, k, 5),
            "value": normal(rng, 2, 2, k, 7),
        }
        if mask:
            values = normal(
                rng, *[{"b": 2, "q": q, "k": k}.get(n) or int(n) for n in mask[:-1].split("[")[1].split(", ")]
            )
            inputs["mask"] = values > 0 if mask.startswith("bool") else values
        y = assert_as_specified(model, inputs, instruction_set)["y"]
        if instruction_set != "portable":
            np.testing.assert_array_equal(y, native(model).run(inputs)["y"])


def test_attention_whose_mask_has_axes_of_its_own(rng, instruction_set):
    """They are broadcast like any others, even where that repeats the scores."""
    signature = HEADS.format(", float[events, 1, rows, columns] mask").replace("[b, 2, q, 7] y", "[?, 2, ?, 7] y")
    model = build(
        signature, SCORES + "a = Div(s, three) c = Add(mask, a) p = Softmax(c) y = MatMul(p, value)", three=F(3)
    )
    assert [each for each in steps(model) if each != "copy"] == ["attention + div + add"]
    engine = native(model, instruction_set)
    context = engine.context()
    for b, events, q, rows, k, columns in itertools.product([1, 2], [2, 1], [1, 9], [9, 1], [1, 8], [8, 1]):
        inputs = {
            "query": normal(rng, b, 2, q, 5),
            "key": normal(rng, b, 2, k, 5),
            "value": normal(rng, b, 2, k, 7),
            "mask": normal(rng, events, 1, rows, columns),
        }
        if k < columns:
            with pytest.raises(inloop.Error, match="cannot multiply"):
                context.run(inputs)
        else:
            y = assert_as_specified(model, inputs, instruction_set)["y"]
            np.testing.assert_array_equal(context.run(inputs)["y"], y, strict=True)
            assert any(step.description.startswith("attention") for step, _ in engine.profile(inputs, repeats=1))


def test_attention_over_nothing_and_with_nan(rng, instruction_set):
    engine = native(build(HEADS.format(""), SCORES + "p = Softmax(s) y = MatMul(p, value)"), instruction_set)

    def run(q, k, spoil=lambda key: None):
        spoil(key := normal(rng, 1, 2, k, 5))
        return engine.run({"query": normal(rng, 1, 2, q, 5), "key": key, "value": normal(rng, 1, 2, k, 7)})["y"]

    assert np.isnan(run(9, 70, lambda key: key[0, 1, 3].fill(np.nan))).all((0, 2, 3)).tolist() == [False, True]
    assert run(9, 0).tolist() == np.zeros((1, 2, 9, 7)).tolist()
    assert run(0, 4).shape == (1, 2, 0, 7)


@pytest.mark.parametrize("body", [SCORES + "p = Softmax(s) y = MatMul(p, value)", "y = Attention(query, key, value)"])
def test_attention_needs_memory_linear_in_the_length(rng, instruction_set, body):
    inputs = {
        "query": normal(rng, 1, 2, 2048, 5),
        "key": normal(rng, 1, 2, 2048, 5),
        "value": np.ones((1, 2, 2048, 7), F),
    }
    engine = native(build(HEADS.format(""), body, 23), instruction_set, max_workspace_bytes=1 << 20)
    np.testing.assert_allclose(engine.run(inputs)["y"], 1, rtol=1e-5)


def test_attention_whose_weights_are_read_stays_apart(rng, instruction_set):
    signature = HEADS.format("").replace("] y)", "] y, float[b, 2, q, k] p)")
    model = build(signature, SCORES + "p = Softmax(s) y = MatMul(p, value)")
    assert "softmax" in steps(model)
    inputs = {"query": normal(rng, 1, 2, 9, 5), "key": normal(rng, 1, 2, 8, 5), "value": normal(rng, 1, 2, 8, 7)}
    assert_as_specified(model, inputs, instruction_set)


@pytest.mark.parametrize("rows", ["b", "b, 3", "b, 16", "b, 21"])
@pytest.mark.parametrize("kind", ["gather", "sum", "difference"])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_product_with_a_selection_matrix(rng, instruction_set, rows, kind):
    receiver, sender = np.eye(150, dtype=F)[:, rng.integers(0, 150, (2, 900))].swapaxes(0, 1)
    matrix = {"gather": receiver, "sum": receiver.T, "difference": receiver - sender}[kind]
    depth, width = matrix.shape
    model = build(f"(float[{rows}, {depth}] x) => (float[{rows}, {width}] y)", "y = MatMul(x, w)", w=matrix)
    assert any(step.startswith("sparse") for step in steps(model)) or (rows, kind) == ("b", "difference")
    x = normal(rng, 5, *map(int, rows.split(", ")[1:]), depth)
    assert_as_specified(model, {"x": x}, instruction_set)
    for row, value in enumerate([np.inf, -np.inf, np.nan]):
        x[row].flat[7] = value
    expected = (x[..., None] * matrix).sum(-2)
    np.testing.assert_allclose(native(model, instruction_set).run(x)["y"], expected, atol=1e-5)


@pytest.mark.parametrize("precision", ["exact", "fast"])
@pytest.mark.parametrize("edges", [1, 3, 16, 40])
def test_rows_that_repeat_have_the_bits_that_they_have_alone(rng, instruction_set, precision, edges):
    model = build(
        f"(float[1, n, {edges}, 64] x, float[1, n, 1, 70] node) => (float[1, n, {edges}, 3] y)",
        "t = Tanh(x) z = MatMul(t, w) s = Add(z, node) h = Elu(s) g = MatMul(h, v) r = Relu(g) y = MatMul(r, u)",
        w=normal(rng, 64, 70) / 8,
        v=normal(rng, 70, 700) / 8,
        u=normal(rng, 700, 3),
    )
    engine = native(model, instruction_set, precision=precision)
    x, node = normal(rng, 1, 9, edges, 64), normal(rng, 1, 9, 1, 70)
    x[0, 1] = x[0, 0]  # Only what is added differs.
    x[0, 3], node[0, 3] = x[0, 2], node[0, 2]
    x[0, 3, -1, -1] += 1  # Only the very last value differs.
    alone = np.concatenate([engine.run({"x": x[:, [i]], "node": node[:, [i]]})["y"] for i in range(9)], 1)
    for _ in range(5):
        order = np.repeat(np.arange(9), rng.choice([1, 1, 2, 5, 19], 9))
        np.testing.assert_array_equal(engine.run({"x": x[:, order], "node": node[:, order]})["y"], alone[:, order])


@pytest.mark.parametrize(
    ("operator", "gates"), [("LSTM<", 4), ("GRU<", 3), ("GRU<linear_before_reset=1, ", 3), ("RNN<", 1)]
)
@pytest.mark.parametrize("size", [1, 4, 9, 24, 50])
def test_sequences_of_a_batch_go_through_time_together(rng, instruction_set, operator, gates, size):
    model = build(
        f"(float[6, b, 3] x, int32[b] lengths) => (float[6, 2, b, {size}] y, float[2, b, {size}] last)",
        f'y, last = {operator}hidden_size={size}, direction="bidirectional">(x, w, r, c, lengths)',
        w=normal(rng, 2, gates * size, 3),
        r=normal(rng, 2, gates * size, size) / F(size**0.5),
        c=normal(rng, 2, 2 * gates * size),
    )
    assert steps(model)[-1].endswith("both ways")
    engine, x, lengths = native(model, instruction_set), normal(rng, 6, 53, 3), rng.integers(1, 7, 53, np.int32)
    together = engine.run({"x": x, "lengths": lengths})
    expected = agreement.run(agreement.session(model.SerializeToString()), {"x": x, "lengths": lengths})
    assert agreement.disagreement(together, expected) is None
    for count in [1, 2, 3, 4, 25]:
        some = engine.run({"x": x[:, 7 : 7 + count], "lengths": lengths[7 : 7 + count]})
        assert all(np.array_equal(some[name], together[name][..., 7 : 7 + count, :]) for name in some)


def test_constant_indices_in_progression(rng, instruction_set):
    positions = np.arange(4 * 6 * 5).reshape(4, 6, 5)
    for part, is_copy in [
        (positions[1:3, ::2, ::-1], True),
        (positions[:, [0, 1, 4]], False),
        (positions[[0, 0]], False),
    ]:
        indices = np.stack(np.unravel_index(part, positions.shape), -1)
        model = build(
            f"(float[4, 6, 5] x, float{list(part.shape)} u) => (float[4, 6, 5] y)", "y = ScatterND(x, i, u)", i=indices
        )
        assert steps(model) == ["overwrite" if is_copy else "scatter"]
        assert_as_specified(model, {"x": normal(rng, 4, 6, 5), "u": normal(rng, *part.shape)}, instruction_set)
    windows = np.arange(5)[:, None] * 2 + np.arange(3)
    model = build("(float[b, 11, 2] x) => (float[b, 5, 3, 2] y)", "y = Gather<axis=1>(x, i)", i=windows)
    assert steps(model) == []
    assert_as_specified(model, {"x": normal(rng, 3, 11, 2)}, instruction_set)


@pytest.mark.parametrize("settings", ["pads=[1, 2, 0, 1]", 'auto_pad="SAME_UPPER", strides=[2, 1]', "dilations=[2, 3]"])
def test_convolutions_with_few_channels(rng, instruction_set, settings):
    for inputs, outputs, width in itertools.product([1, 3], [1, 2, 3], [23, 40]):
        model = build(
            f"(float[b, {inputs}, h, {width}] x) => (float[b, {outputs}, m, n] y)",
            f"z = Conv<{settings}>(x, w, c) y = Relu(z)",
            w=normal(rng, outputs, inputs, 2, 3),
            c=normal(rng, outputs),
        )
        assert sum("depthwise" in step for step in steps(model)) == outputs
        assert_as_specified(model, {"x": normal(rng, 2, inputs, 10, width)}, instruction_set)


def test_transpositions_of_every_size(rng, instruction_set):
    engine = native(
        build("(float[2, m, n] x) => (float[2, n, m] y)", "y = Transpose<perm=[0, 2, 1]>(x)"), instruction_set
    )
    for m, n in itertools.product([1, 2, 3, 4, 5, 7, 16, 17, 35], repeat=2):
        x = normal(rng, 2, m, n)
        np.testing.assert_array_equal(engine.run(x)["y"], x.swapaxes(1, 2))


@pytest.mark.parametrize(("type_name", "dtype"), [("float", F), ("double", np.float64)])
def test_extremes_of_a_long_tensor(rng, instruction_set, type_name, dtype):
    body = "high = ReduceMax<keepdims=0>(x) low = ReduceMin<keepdims=0>(x)"
    engine = native(build(f"({type_name}[n] x) => ({type_name} high, {type_name} low)", body), instruction_set)
    for length, value in itertools.product([128, 131, 1000], [9, -9, np.inf, np.nan]):
        for position in [0, 70, length - 1]:
            x = normal(rng, length, dtype=dtype)
            x[position] = value
            np.testing.assert_array_equal(list(engine.run(x).values()), [x.max(), x.min()])
    zeros = np.zeros(200, dtype)
    zeros[150] = -0.0
    for x in (zeros, -zeros):
        assert [bool(np.signbit(y)) for y in engine.run(x).values()] == [False, True]


def test_mish_that_is_spelled_out(rng, instruction_set):
    model = build("(float[n] x) => (float[n] y)", "s = Softplus(x) t = Tanh(s) y = Mul(x, t)")
    assert steps(model) == ["map mish"]
    assert_as_specified(model, {"x": 5 * normal(rng, 1000)}, instruction_set)


def test_a_label_encoder_takes_the_last_of_equal_keys(instruction_set):
    encoder = 'y = ai.onnx.ml.LabelEncoder<keys_int64s=[7, -3, 7, 99], values_strings=["a", "b", "c", "d"]>(x)'
    engine = native(build("(int64[n] x) => (string[n] y)", encoder), instruction_set)
    assert engine.run(np.array([99, 7, -3, -4, 8, 100]))["y"].tolist() == ["d", "c", "b", *["_Unused"] * 3]
