"""Model.verify: that it fails when it should, and says which engine is off."""

import numpy as np
import pytest

import agreement
import inloop
from command import as_json, refusal
from native_models import build, native, normal

F = np.float32
RNG = np.random.default_rng(0)


def test_the_tests_judge_each_column_on_its_own_scale():
    assert agreement.difference(F([[6500, 0.9]]), F([[6500, 0.3]]))
    assert agreement.difference(F([6500, 0.9]), F([6500, 0.3]))
    assert agreement.difference(F([[6500.5, 0.3], [1.5, 0.3]]), F([[6500, 0.3], [1, 0.3]])) is None


def beside_a_large_column():
    """ONNX Runtime's ReduceMax drops a NaN that is not first, which here gives 0.9 for 0.3."""
    body = "m = ReduceMax(x) n = IsNaN(m) w = Where(n, right, wrong) y = Concat<axis=1>(large, w)"
    return build("(float[1, 3] x) => (float[1, 2] y)", body, right=F(0.3), wrong=F(0.9), large=F([[6500]]))


def test_a_small_column_is_not_hidden_by_a_large_one():
    result = native(beside_a_large_column()).verify({"x": F([[1, np.nan, 2]])})
    y = result.outputs["y"]
    assert not result and (y.disagreements, y.native_off, y.ort_off) == (1, 0, 1)
    assert y.worst == pytest.approx(0.6) and y.tolerance == pytest.approx(1e-4)


def test_the_command_says_which_engine_is_off(tmp_path):
    (tmp_path / "m.onnx").write_bytes(beside_a_large_column().SerializeToString())
    np.save(tmp_path / "x.npy", F([[1, np.nan, 2]]))
    (y,) = as_json("verify", tmp_path / "m.onnx", tmp_path / "x.npy", status=1)["outputs"]
    assert (y["native_off"], y["ort_off"]) == (0, 1)


def test_rounding_is_no_disagreement():
    """Each sum cancels to a thousandth of its terms."""
    w = normal(RNG, 200, 16) * 100
    body = "j = Concat<axis=1>(x, x) y = MatMul(j, w)"
    result = native(build("(float[1, 200] x) => (float[1, 16] y)", body, w=np.vstack([w, F(-0.999) * w]))).verify()
    y = result.outputs["y"]
    assert result and y.worst > y.tolerance and y.ort_off > 0


def test_it_fails_when_most_events_are_left_out():
    """Only the rounding errors of the sums are left, and their signs are the result."""
    w = normal(RNG, 200, 16)
    body = "j = Concat<axis=1>(x, x) s = MatMul(j, w) y = Sign(s)"
    result = native(build("(float[1, 200] x) => (float[1, 16] y)", body, w=np.vstack([w, -w]))).verify(events=20)
    assert not result and result.unstable > result.events


def test_it_says_which_length_to_give(tmp_path):
    model = build("(float[batch, hits] x) => (float[batch, 1] y)", "y = MatMul(x, w)", w=normal(RNG, 45, 1))
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    message = refusal("verify", tmp_path / "m.onnx")
    assert "--dim hits=N" in message and "--dim batch" not in message
    assert as_json("verify", tmp_path / "m.onnx", "--dim", "hits=45", "--events", 3)["agrees"]


@pytest.mark.parametrize(
    ("op", "gates", "settings"),
    [("RNN", 1, ""), ("GRU", 3, ""), ("GRU", 3, ", linear_before_reset=1"), ("LSTM", 4, ", clip=0.8")],
)
def test_recurrent_layers_in_float64(op, gates, settings):
    """Which the evaluation in float64 needs. The float32 ones are tested against ONNX Runtime."""
    weights = {
        "w": normal(RNG, 2, 5 * gates, 3),
        "r": normal(RNG, 2, 5 * gates, 5) / 2,
        "b": normal(RNG, 2, 10 * gates),
    }
    weights |= {"h": normal(RNG, 2, 3, 5), "c": normal(RNG, 2, 3, 5), "p": normal(RNG, 2, 15)}
    more = ", c, p" if op == "LSTM" else ""
    body = f'y, z = {op}<hidden_size=5, direction="bidirectional"{settings}>(x, w, r, b, n, h{more})'
    x, results = normal(RNG, 7, 3, 3), []
    for name, dtype in [("float", F), ("double", np.float64)]:
        typed = {key: value.astype(dtype) for key, value in weights.items()}
        model = build(f"({name}[t, 3, 3] x) => ({name}[] y, {name}[] z)", body, n=np.int32([7, 0, 4]), **typed)
        results.append(native(model).run(x))
    for key in "yz":
        np.testing.assert_allclose(results[1][key], results[0][key], atol=1e-5)


def test_a_wide_particle_net_agrees(shared):
    """Its generated events give logits whose rounding moves the softmax past the tolerance."""
    result = inloop.Model(shared / "more_models" / "cms_particlenet_ak8.onnx").verify()
    assert result and result.unstable <= 2


def test_an_overridden_default_is_compared_too():
    body = "m = ReduceMax(w) y = Add(x, m)"
    model = native(build("(float[1] x, float[3] w = {1, 2, 3}) => (float[1] y)", body))
    assert model.verify({"x": [1]}) and not model.verify({"x": [1], "w": [1, np.nan, 2]})
