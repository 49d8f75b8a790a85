"""Whether an input's first axis is a batch: only a proof says so."""

import awkward as ak
import numpy as np
import onnx
import pytest

import inloop
import small_models as small

JETS = ak.Array({"a": [[1.0, 3], [], [5]], "b": [[2.0, 4], [], [6]]})
ROWS = np.float32([[1, 2], [3, 4], [5, 6]])


def random_weights(seed, **shapes):
    rng = np.random.default_rng(seed)
    return {name: rng.normal(size=shape) / shape[0] ** 0.5 for name, shape in shapes.items()}


@pytest.mark.parametrize("unit", [1e-4, 2e5, 1e9])
def test_a_set_is_never_scored_row_by_row(either_engine, unit):
    graph = """(float[n, 2] x) => (float[n, 1] y) {
        u = Sub(x, unit) v = Div(u, unit) h = MatMul(v, w1) g = Relu(h) pooled = ReduceMax(g, first)
        j = Sub(pooled, g) l = Relu(j) z = MatMul(l, w2) y = Sigmoid(z) }"""
    jets = ak.Array({name: JETS[name] * unit for name in "ab"})
    for seed in range(10):
        model = small.load(graph, either_engine, unit=unit, first=[0], **random_weights(seed, w1=(2, 8), w2=(8, 1)))
        try:
            scores = inloop.score(jets, model, ["a", "b"])
        except inloop.Error as error:
            assert "per object or per event" in str(error)
            scores = inloop.score(jets, model, ["a", "b"], per="event")
        np.testing.assert_allclose(scores[0], model.run(ROWS[:2] * unit)["y"][:, 0], 1e-5)


def test_rows_that_mix_only_at_values_that_no_trial_has(either_engine):
    graph = """(float[n, 2] x) => (float[n, 2] y) {
        top = ReduceMax(x) over = Sub(top, far) extra = Relu(over) y = Add(x, extra) }"""
    with pytest.raises(inloop.Error, match="could be a batch or a set"):
        inloop.score(JETS, small.load(graph, either_engine, far=1e20), ["a", "b"])


def test_rows_that_need_the_second_plan():
    """The first plan assumes that the mask does not broadcast the scores, and with one query it does."""
    model = small.load("""(float[b, n, 2] q, float[b, 2, m] k, float[b, r, m] mask) => (float[b, r, m] y) {
        scores = MatMul(q, k) masked = Add(scores, mask) y = Softmax(masked) }""")
    rng = np.random.default_rng(0)
    for queries in (3, 1, 3):
        q, k, mask = (rng.normal(size=(5, *shape)).astype("f4") for shape in [(queries, 2), (2, 4), (3, 4)])
        weights = np.exp(q @ k + mask)
        scores = model.run_rows({"q": q, "k": k, "mask": mask})["y"]
        np.testing.assert_allclose(scores, weights / weights.sum(-1, keepdims=True), 1e-5)


def test_rows_that_would_see_the_first_are_run_alone():
    graph = """(float[n, 2] x) => (float[n, 2] y) {
        head = Slice(x, zero, one, zero) is_big = Greater(head, two) y = Where(is_big, x, two) }"""
    model = small.load(graph, zero=[0], one=[1], two=2.5)
    np.testing.assert_array_equal(model.run_rows(ROWS)["y"], [[2.5, 2.5], [3, 4], [5, 6]])


def test_a_shared_scale_of_quantisation_is_no_set(tmp_path):
    quantization = pytest.importorskip("onnxruntime.quantization")
    graph = "(float[n, 2] x) => (float[n, 1] y) { h = MatMul(x, w1) g = Tanh(h) y = MatMul(g, w2) }"
    onnx.save(small.proto(graph, **random_weights(0, w1=(2, 64), w2=(64, 1))), tmp_path / "float.onnx")
    quantization.quantize_dynamic(tmp_path / "float.onnx", tmp_path / "int8.onnx")
    model = inloop.Model(tmp_path / "int8.onnx")
    alone = [model.run(row[None])["y"].item() for row in ROWS]
    assert ak.flatten(inloop.score(JETS, model, ["a", "b"])).tolist() == alone


@pytest.mark.parametrize("traced", [1, 8])
def test_an_output_that_declares_the_batch_of_its_export(either_engine, traced):
    graph = f"(float[b, 2] x) => (float[{traced}, 1] y) {{ y = MatMul(x, w) }}"
    model = small.load(graph, either_engine, w=small.digits(2))
    assert model.run(ROWS)["y"].tolist() == model.run_rows(ROWS)["y"].tolist() == [[12], [34], [56]]
    assert inloop.score(JETS, model, ["a", "b"]).tolist() == [[12, 34], [], [56]]


def test_a_last_squeeze_without_axes_is_native():
    graph = "(float[b, 2] x) => (float[b] y) { s = MatMul(x, w) y = Squeeze(s) }"
    native, ort = (small.load(graph, engine, w=small.digits(2)) for engine in ("native", "ort"))
    for rows in (ROWS, ROWS[:1], ROWS[:0]):
        np.testing.assert_array_equal(
            native.run(rows)["y"], (rows @ small.digits(2)).squeeze().astype("f4"), strict=True
        )
    for model in (native, ort):
        assert inloop.score(JETS, model, ["a", "b"]).tolist() == [[12, 34], [], [56]]
