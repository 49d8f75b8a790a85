"""Bytes, 16-bit floats, strings, quantisation and resizing."""

import itertools

import numpy as np
import onnx
import pytest

import agreement
from native_models import assert_as_specified, build, native, normal, steps

F = np.float32
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("name", ["int8", "uint8"])
@pytest.mark.parametrize(
    ("operator", "function"),
    [("Add", np.add), ("Sub", np.subtract), ("Mul", np.multiply), ("Max", np.maximum), ("Mod", np.mod)],
)
def test_arithmetic_on_every_pair_of_bytes(name, operator, function):
    a, b = np.arange(256).astype(name)[:, None], np.arange(1, 256).astype(name)
    model = build(f"({name}[256, 1] a, {name}[255] b) => ({name}[256, 255] y)", f"y = {operator}(a, b)")
    np.testing.assert_array_equal(native(model).run({"a": a, "b": b})["y"], function(a, b), strict=True)


def test_a_length_that_is_cast_to_a_byte_wraps():
    model = build("(float[n] x) => (int64[1] y)", "s = Shape(x) b = Cast<to=2>(s) y = Cast<to=7>(b)")
    assert native(model).run(np.zeros(300, F))["y"].tolist() == [44]


@pytest.mark.parametrize("kind", [onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16])
def test_weights_in_16_bits_are_widened_at_load(kind):
    weights = normal(RNG, 9, 6).astype(onnx.helper.tensor_dtype_to_np_dtype(kind))
    body = "t = Transpose(w) v = Cast<to=1>(t) y = MatMul(x, v) g = Gather(w, i) z = Cast<to=1>(g)"
    model = build("(float[b, 6] x, int64[2] i) => (float[b, 9] y, float[2, 6] z)", body, w=weights)
    assert [step.split()[0] for step in steps(model)] == ["dense", "gather", "map"]
    assert_as_specified(model, {"x": normal(RNG, 3, 6), "i": np.array([8, 2])})


def test_a_cast_through_float16_rounds():
    x = np.array([0.1, 65519, 65520, 1e-8, 2049, -np.inf, np.nan], F)
    with np.errstate(over="ignore"):
        expected = x.astype(np.float16).astype(F)
    np.testing.assert_array_equal(
        native(build("(float[n] x) => (float[n] y)", "h = Cast<to=10>(x) y = Cast<to=1>(h)")).run(x)["y"], expected
    )


def test_a_quantised_layer():
    body = """q = QuantizeLinear(x, step, zero) d = DequantizeLinear(q, step, zero)
              v = DequantizeLinear<axis=1>(w, steps, zeros) y = MatMul(d, v)"""
    weights = {
        "w": RNG.integers(-128, 128, (6, 9), np.int8),
        "steps": RNG.random(9, F),
        "zeros": RNG.integers(-9, 9, 9, np.int8),
    }
    model = build("(float[b, 6] x) => (float[b, 9] y)", body, step=F(0.01), zero=np.uint8(100), **weights)
    assert [step.split()[0] for step in steps(model)] == ["map", "dense"]
    assert_as_specified(model, {"x": normal(RNG, 30, 6)})


def test_string_labels_of_a_scikit_learn_classifier():
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn import ensemble, linear_model, neural_network

    x = normal(RNG, 300, 4)
    labels = np.array(["b", "light quark or gluon, a long name", "\u03c4"])[x[:, :3].argmax(1)]
    for classifier in [
        linear_model.LogisticRegression(),
        ensemble.RandomForestClassifier(5, max_depth=4, random_state=0),
        neural_network.MLPClassifier((8,), solver="lbfgs", random_state=0),
    ]:
        model = native(skl2onnx.to_onnx(classifier.fit(x, labels), x[:1]))
        label = model.outputs[0].name
        assert model.run(x[:7])[label].tolist() == classifier.predict(x[:7]).tolist()
        assert model.run_rows(x)[label].tolist() == classifier.predict(x).tolist()
        assert model.verify(events=5)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"])
def test_resize(mode, coordinates):
    attributes = f'<mode="{mode}", coordinate_transformation_mode="{coordinates}">'
    targets = [("scales", F([1, 1, 2, 3])), ("sizes", [1, 2, 11, 3]), ("scales", F([1, 1, 0.75, 1.5]))]
    for (kind, target), shape in itertools.product(targets, ["1, 2, 8, 6", "1, 2, h, w"]):
        if coordinates == "align_corners" and kind == "scales" and target[2] < 1 and "h" in shape:
            continue  # It is refused, since the new length may be fractional.
        inputs = 'x, "", t' if kind == "scales" else 'x, "", "", t'
        model = build(f"(float[{shape}] x) => (float[1, 2, a, b] y)", f"y = Resize{attributes}({inputs})", t=target)
        assert_as_specified(model, {"x": normal(RNG, 1, 2, 8, 6)})


@pytest.mark.parametrize(("operator", "opset"), [("Upsample", 9), ("Resize", 10)])
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_resizing_in_old_opsets(operator, opset, mode):
    model = build(
        "(float[1, 2, 4, 5] x) => (float[1, 2, a, b] y)",
        f'y = {operator}<mode="{mode}">(x, s)',
        opset,
        s=F([1, 1, 2, 1.5]),
    )
    x = {"x": normal(RNG, 1, 2, 4, 5)}
    assert (
        agreement.disagreement(native(model).run(x), agreement.run(agreement.session(model.SerializeToString()), x))
        is None
    )


def test_a_real_autoencoder_with_resize(shared):
    assert native(onnx.load(shared / "more_models" / "cms_ecal_autoencoder.onnx")).verify(events=5)
