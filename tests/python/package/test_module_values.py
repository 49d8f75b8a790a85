"""From Python: values that are not dense tensors, state, and the comparison of the engines."""

from types import SimpleNamespace

import numpy as np
import onnx
import pytest

import inloop
import small_models as small


def test_a_sequence_is_a_list():
    model = small.load("(seq(float[n]) s, float[n] x) => (seq(float[n]) t) { t = SequenceInsert(s, x) }")
    assert [part.tolist() for part in model.run({"s": [[1, 2], [3]], "x": [4]})["t"]] == [[1, 2], [3], [4]]
    with pytest.raises(inloop.Error, match='input "s" is a sequence'):
        model.run({"s": np.ones((2, 2)), "x": [4]})


def test_an_optional_may_be_none_or_left_out():
    model = small.load(
        "(optional(float[n]) x) => (bool has, optional(float[n]) y) { has = OptionalHasElement(x)\n y = Identity(x) }"
    )
    assert model.run({"x": [2]}) == {"has": True, "y": [2]}
    assert model.run({"x": None}) == model.run({}) == {"has": False, "y": None}
    assert model.run({"x": [2]}, "has") == {"has": True}


def test_a_map_is_a_dict():
    graph = """(map(string, float) x) => (float[1, 3] y) {
        y = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a", "b", "c"]>(x) }"""
    assert small.load(graph).run({"x": {"c": 2.0, "a": 1.0}})["y"].tolist() == [[1, 0, 2]]


def test_a_sparse_input_from_coordinates_or_from_a_dense_array():
    proto = small.proto(
        "(sparse_tensor(float[2, 3]) x) => (float[2, 1] y) { y = com.microsoft.SparseToDenseMatMul(x, w) }",
        w=small.digits(3),
    )
    proto.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    model = inloop.Model(proto.SerializeToString())
    coo = SimpleNamespace(shape=(2, 3), coords=([1, 0, 1], [2, 0, 2]), data=np.array([1.0, 4.0, 2.0]))
    for x in (SimpleNamespace(tocoo=lambda: coo), [[4, 0, 0], [0, 0, 3]]):
        assert model.run({"x": x})["y"].tolist() == [[400], [3]]


def test_a_context_carries_state_but_no_other_input(either_engine):
    model = small.load("(float[1] x, float[1] sum) => (float[1] next) { next = Add(x, sum) }", either_engine)
    context = model.context()
    context.feed_back("next", "sum")
    assert [context.run({"x": [x]})["next"] for x in (1, 2, 3)] == [1, 3, 6]
    with pytest.raises(inloop.Error, match='input "x" has not been set'):
        context.run({})
    assert context.run({"x": [1]})["next"] == 7
    assert context.run({"x": [1], "sum": [50]})["next"] == 51
    context.reset_state()
    assert context.run({"x": [4]})["next"] == 4


def test_a_context_refuses_a_second_caller():
    context = small.number(1).context()

    class CallsAgain:
        def __array__(self, *_, **__):
            return context.run({"x": [[1]]})["y"]

    with pytest.raises(inloop.Error, match="in use"):
        context.run({"x": CallsAgain()})
    assert context.run({"x": [[2]]})["y"] == 2


def test_verify_on_generated_and_given_events():
    model = inloop.Model(small.dense(3, 2, batch="n").SerializeToString())
    generated = model.verify(events=5)
    assert generated and generated.events == 5
    assert 0 <= generated.outputs["y"].worst <= generated.outputs["y"].tolerance
    [event] = model.generate(events=1, dimensions={"n": 7})
    assert event["x"].shape == (7, 3)
    assert model.verify(event).events == 1


@pytest.mark.parametrize("lengths", [True, False], ids=["with lengths", "without"])
@pytest.mark.parametrize(
    ("kind", "raw", "values"),
    [
        ("INT4", b"\xf1\x07", [1, -1, 7]),
        ("UINT4", b"\xf1\x07", [1, 15, 7]),
        ("INT2", b"\x2d", [1, -1, -2]),
        ("UINT2", b"\x2d", [1, 3, 2]),
        ("FLOAT8E4M3FN", b"\x38\xc0\x30", [1, -2, 0.5]),
        ("FLOAT8E4M3FNUZ", b"\x40\xc8\x38", [1, -2, 0.5]),
        ("FLOAT8E5M2", b"\x3c\xc0\x38", [1, -2, 0.5]),
        ("FLOAT8E5M2FNUZ", b"\x40\xc4\x3c", [1, -2, 0.5]),
    ],
)
def test_external_weights_of_a_byte_or_less(tmp_path, kind, raw, values, lengths):
    model = small.proto("(float[3] x) => (float[3] y) { d = DequantizeLinear(w, one) y = Mul(x, d) }", one=1.0)
    model.ir_version, model.opset_import[0].version = 13, 25
    weights = model.graph.initializer.add(name="w", data_type=getattr(onnx.TensorProto, kind), dims=[3])
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": "w.bin", "offset": 2, **({"length": len(raw)} if lengths else {})}.items():
        weights.external_data.add(key=key, value=str(value))
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "w.bin").write_bytes(b"??" + raw + b"??")
    assert inloop.Model(tmp_path / "m.onnx").run(np.ones(3))["y"].tolist() == values
    (tmp_path / "w.bin").write_bytes(b"??" + raw[:-1])
    with pytest.raises(inloop.Error, match="is cut short"):
        inloop.Model(tmp_path / "m.onnx")
