"""Precision::fast: which layers take it, what it costs, and that its bits are the same everywhere."""

import json
import pickle
import runpy

import numpy as np
import pytest

import inloop
from command import as_json, needs_command
from native_models import build, native, normal, steps

F = np.float32
every_set = pytest.mark.parametrize("instruction_set", inloop.instruction_sets())


def two_layers(rng, depth, width, between="Elu", w=None):
    return build(
        f"(float[b, 8] x) => (float[b, {width}] y)",
        f"s = MatMul(x, v) h = {between}(s) z = Gemm(h, w, c) y = Tanh(z)",
        v=normal(rng, 8, depth) / 3,
        w=normal(rng, depth, width) / F(depth**0.5) if w is None else w,
        c=normal(rng, width),
    )


def fast(model, instruction_set="avx512"):
    return native(model, instruction_set, precision="fast")


def in_integers(model):
    return ["int16" in step for step in steps(model, precision="fast") if step.startswith(("dense", "lstm", "gru"))]


def assert_close_and_alike(model, x, instruction_set, batch_axis=0):
    """Close to exact, with the widest instruction set's bits, and with each row's own in any batch."""
    engine = fast(model, instruction_set)
    y, exact = engine.run(x)["y"], native(model, instruction_set).run(x)["y"]
    assert 0 < np.abs(y - exact).max() < 2e-3 * np.abs(exact).max()
    if instruction_set != "portable":
        np.testing.assert_array_equal(y, fast(model).run(x)["y"])
    for count in [1, 2, 3, 5, 7, 13]:
        rows = np.arange(2, 2 + count)
        np.testing.assert_array_equal(engine.run(x.take(rows, batch_axis))["y"], y.take(rows, batch_axis))


@every_set
def test_layers_of_every_shape(instruction_set):
    rng = np.random.default_rng(0)
    for depth, width in [(48, 86), (49, 97), (65, 64), (128, 33), (257, 16), (300, 17), (191, 200), (513, 130)]:
        model = two_layers(rng, depth, width)
        assert in_integers(model) == [False, True]
        assert_close_and_alike(model, normal(rng, 101, 8), instruction_set)


@every_set
def test_after_a_relu_only_large_layers_take_integers(instruction_set):
    rng = np.random.default_rng(0)
    assert in_integers(two_layers(rng, 200, 200, "Relu")) == [False, False]
    for depth, width in [(513, 200), (301, 333)]:
        model = two_layers(rng, depth, width, "Relu")
        assert in_integers(model) == [False, True]
        assert_close_and_alike(model, normal(rng, 101, 8), instruction_set)


@every_set
def test_convolutions_with_a_residual(instruction_set):
    rng = np.random.default_rng(0)
    for channels, side in [(23, 7), (32, 40)]:
        model = build(
            f"(float[b, 2, 3, {side}] x) => (float[b, {channels}, 3, {side}] y)",
            "h = Conv(x, v) z = Conv<pads=[1, 1, 1, 1]>(h, w) s = Add(z, h) y = Relu(s)",
            v=normal(rng, channels, 2, 1, 1),
            w=normal(rng, channels, channels, 3, 3) / 15,
        )
        assert in_integers(model) == [False, True]
        assert_close_and_alike(model, normal(rng, 15, 2, 3, side), instruction_set)


@every_set
@pytest.mark.parametrize(("operator", "gates"), [("LSTM<", 4), ("GRU<", 3), ("GRU<linear_before_reset=1, ", 3)])
def test_recurrent_weights(instruction_set, operator, gates):
    rng = np.random.default_rng(0)
    model = build(
        "(float[9, b, 5] x) => (float[2, b, 50] y)",
        f'all, y = {operator}hidden_size=50, direction="bidirectional">(x, w, r)',
        w=normal(rng, 2, gates * 50, 5) / 2,
        r=normal(rng, 2, gates * 50, 50) / 7,
    )
    assert in_integers(model) == [False, False, True]
    assert_close_and_alike(model, normal(rng, 9, 31, 5), instruction_set, 1)


@every_set
def test_rows_that_integers_cannot_hold_are_computed_in_float32(instruction_set):
    rng = np.random.default_rng(0)
    model = two_layers(rng, 256, 130, "Identity")
    model.graph.node[-1].op_type = "Identity"
    model.graph.initializer[-1].raw_data = bytes(4 * 130)
    x = normal(rng, 20, 8)
    for row, factor in enumerate([np.nan, np.inf, 1e25, 1e-25, 0]):
        x[2 * row] *= factor
    engine, exact = fast(model, instruction_set), native(model, instruction_set).run(x)["y"]
    y = engine.run(x)["y"]
    np.testing.assert_array_equal(y[:10:2], exact[:10:2])
    np.testing.assert_allclose(y[1::2], exact[1::2], atol=1e-3)
    np.testing.assert_array_equal(np.concatenate([engine.run(row[None])["y"] for row in x]), y)


def test_the_largest_sum_does_not_overflow():
    rng = np.random.default_rng(0)
    direction = normal(rng, 4096)
    weights = np.stack([direction, -direction] * 8, 1)
    model = build(
        "(float[1, 1] x) => (float[1, 16] y)",
        "t = Tanh(x) h = MatMul(t, v) y = MatMul(h, w)",
        v=1 / direction[None],
        w=weights,
    )
    assert in_integers(model) == [False, True]
    np.testing.assert_allclose(fast(model).run(np.full((1, 1), 20, F))["y"][0], [4096, -4096] * 8, rtol=1e-3)


def test_the_units_of_a_hidden_value_do_not_matter():
    rng = np.random.default_rng(0)
    units = (10 ** rng.uniform(-5, 5, 100)).astype(F)
    weights = {"v": normal(rng, 8, 100) * units, "w": normal(rng, 100, 64) / units[:, None]}
    model = build(
        "(float[b, 8] x) => (float[b, 64] y)", "s = MatMul(x, v) h = LeakyRelu(s) y = MatMul(h, w)", **weights
    )
    assert in_integers(model) == [False, True]
    assert_close_and_alike(model, normal(rng, 20, 8), "avx512")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = MatMul(x, w)", [False]),
        ("a = Mul(x, half) y = MatMul(a, w)", [False]),
        ("h = MatMul(x, w) s = Add(h, x) y = MatMul(s, w)", [False, False]),
        ("h = MatMul(x, w) s = Mul(h, x) y = MatMul(s, w)", [False, True]),
        ("m = Less(x, half) c = Cast<to=1>(m) a = Mul(x, c) y = MatMul(a, w)", [False]),
        ("g = Sigmoid(x) a = Mul(x, g) s = Mul(a, g) y = MatMul(s, w)", [False]),
        ("h = Tanh(x) y = MatMul(h, w)", [True]),
        ("h = Tanh(x) z = MatMul(h, w) y = Floor(z)", [False]),
        ("h = Tanh(x) y = MatMul(h, whole)", [False]),
        ("h = Tanh(x) a = MatMul(h, narrow) y = MatMul(a, shallow)", [False, False]),
    ],
)
def test_the_rule(body, expected):
    rng = np.random.default_rng(0)
    weights = {"w": normal(rng, 64, 64), "narrow": normal(rng, 64, 15), "shallow": normal(rng, 15, 64), "half": F(0.3)}
    model = build("(float[b, 64] x) => (float[b, 64] y)", body, whole=np.round(weights["w"] * 9), **weights)
    assert in_integers(model) == expected
    assert not any("int16" in step for step in steps(model))


def test_verify_and_pickles():
    rng = np.random.default_rng(0)
    model, x = two_layers(rng, 100, 100), normal(rng, 51, 8)
    y, exact = fast(model).run(x)["y"], native(model).run(x)["y"]
    errors = np.abs(y - exact).max(1) / np.abs(exact).max()
    report = fast(model).verify(x)
    assert report.agrees
    assert (report.outputs["y"].fast_median, report.outputs["y"].fast_worst) == pytest.approx(
        (np.median(errors), errors.max()), rel=1e-3
    )
    assert native(model).verify(x).outputs["y"].fast_worst == 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fast(model))).run(x)["y"], y)
    with pytest.raises(inloop.Error, match="precision.*exact.*fast"):
        native(model, precision="half")


@needs_command
def test_the_commands(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(two_layers(np.random.default_rng(0), 100, 100).SerializeToString())
    (output,) = as_json("verify", path, "--precision", "fast")["outputs"]
    assert 0 < output["fast_median"] <= output["fast_worst"] < 2e-3
    timed = as_json("bench", path, "--precision", "fast", "--seconds", 0)
    assert set(timed["engines"]) == {"fast", "native", "ort"} and timed["fast_speedup"] > 0


def test_every_real_model_stays_within_the_stated_error(shared):
    draw, rng, changed = runpy.run_path(str(shared / "models" / "events.py"))["event"], np.random.default_rng(0), 0
    for case in json.loads((shared / "models" / "cases.json").read_text()):
        quick, exact = (inloop.Model(shared / "models" / case["file"], precision=p) for p in ("fast", "exact"))
        results = [(quick.run(event), exact.run(event)) for event in (draw(case, rng) for _ in range(21))]
        for name in (output.name for output in exact.outputs):
            gaps = [np.abs(a[name].astype(float) - b[name]).max(initial=0) for a, b in results]
            largest = max(np.abs(b[name]).max(initial=0) for _, b in results)
            assert np.median(gaps) <= 2e-3 * largest, f"{case['name']}: {name}"
            changed += max(gaps) > 0
    assert changed >= 10
