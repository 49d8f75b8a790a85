"""The ways in which a valid ONNX file can store a model."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

import inloop
from small_models import dense, proto, save_with_external_weights

X = {"x": np.ones((1, 3), "f4")}


def load(model, engine):
    return inloop.Model(model.SerializeToString(), engine)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "i8", "?"])
def test_constants_typed_and_raw(dtype, raw):
    values = np.array([[-3, 0, 2**31 - 1]]).astype(dtype)
    kind = helper.np_dtype_to_tensor_dtype(values.dtype)
    constant = helper.make_tensor("w", kind, values.shape, values.tobytes() if raw else values.ravel(), raw)
    model = proto("() => (float[1, 3] y) { y = Identity(w) }")
    model.graph.output[0].type.tensor_type.elem_type = kind
    model.graph.initializer.append(constant)
    np.testing.assert_array_equal(load(model, "native").run({})["y"], values, strict=True)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [2, 1]]])
def test_sparse_constants(indices):
    model = proto("(float[1, 3] x) => (float[1, 2] y) { y = MatMul(x, w) }")
    values = numpy_helper.from_array(np.array([2, 5], "f4"), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [3, 2])
    model.graph.sparse_initializer.append(sparse)
    assert load(model, "native").run(X)["y"].tolist() == [[0, 7]]


def test_nodes_in_any_order():
    model = proto(
        """(float[1, 3] x, bool c) => (float[1, 3] y) {
            y = If(c) <then_branch = t () => (float[1, 3] u) { u = Neg(w) w = Add(b, x) },
                       else_branch = e () => (float[1, 3] v) { v = Neg(x) }>
            b = Add(a, x)
            a = Add(x, x)
        }"""
    )
    assert load(model, "native").run(X | {"c": np.array(True)})["y"].tolist() == [[-4, -4, -4]]


def test_unknown_lengths_are_not_one_name(either_engine):
    model = proto("(float[None, None] x) => (float[None, None] y) { y = Neg(x) }")
    assert load(model, either_engine).run(X)["y"].shape == (1, 3)


@pytest.mark.parametrize("linked", ["model", "folder", "both files"])
def test_external_weights_through_links(tmp_path, either_engine, linked):
    store, view = tmp_path / "store", tmp_path / "view"
    store.mkdir()
    save_with_external_weights(dense(3, 1), store)
    if linked == "folder":
        view.symlink_to(store)
    else:
        view.mkdir()
    if linked == "model":
        (view / "model.onnx").symlink_to(store / "model.onnx")
        (view / "weights.bin").write_bytes(bytes(1000))  # Another model's.
    if linked == "both files":  # As in a model hub's cache.
        for i, name in enumerate(["model.onnx", "weights.bin"]):
            (view / name).symlink_to((store / name).rename(store / f"blob{i}"))
    expected = load(dense(3, 1), either_engine).run(X)["y"]
    assert inloop.Model(view / "model.onnx", either_engine).run(X)["y"] == expected
