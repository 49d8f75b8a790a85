"""Inputs that have a default, and calls that override it."""

import json
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import inloop
import small_models as small

AFFINE = """(float[n, 2] x, float[2] scale = {2, 3}, float shift = {100}) => (float[n, 2] y, float[n, 2] scaled) {
    scaled = Mul(x, scale)
    y = Add(scaled, shift)
}"""
X = np.array([[1, 10]], np.float32)
CALLS = [
    ({}, [102, 130]),
    ({"scale": [5, 7]}, [105, 170]),
    ({"scale": [-1, 1]}, [99, 110]),
    ({}, [102, 130]),
    ({"shift": 0.5}, [2.5, 30.5]),
    ({"shift": 1, "scale": [4, 4]}, [5, 41]),
    ({"scale": [5, 7]}, [105, 170]),
    ({}, [102, 130]),
]


@pytest.fixture
def model(either_engine):
    return small.load(AFFINE, either_engine)


def test_they_are_listed_apart(model):
    assert [value.name for value in model.inputs] == ["x"]
    assert [(value.name, value.shape) for value in model.inputs_with_defaults] == [("scale", (2,)), ("shift", ())]
    assert model.run(X)["y"].tolist() == [[102, 130]]


@pytest.mark.parametrize("way", ["run", "context", "run_rows", "pickled"])
def test_an_override_lasts_for_one_call(model, way):
    ways = {"context": model.context().run, "pickled": pickle.loads(pickle.dumps(model)).run}
    call = ways.get(way) or getattr(model, way)
    for rows in (1, 3, 3, 1):
        for given, y in CALLS:
            assert call({**given, "x": X.repeat(rows, 0)})["y"].tolist() == [y] * rows
            assert call({"x": X.repeat(rows, 0), **given}, "y")["y"].tolist() == [y] * rows


def test_rows_may_each_have_their_own(model):
    x, scale, shift = np.arange(1200.0).reshape(600, 2), np.arange(1200.0).reshape(2, 600).T, np.arange(600.0)
    for given, y in [({"scale": scale}, x * scale + 100), ({"shift": shift}, x * [2, 3] + shift[:, None])]:
        np.testing.assert_array_equal(model.run_rows({"x": x, **given}, threads=2)["y"], y)
    np.testing.assert_array_equal(model.run_rows({"x": x, "scale": scale[7]})["y"], x * scale[7] + 100)
    with pytest.raises(inloop.Error, match='"scale" expects a table of 600 rows'):
        model.run_rows({"x": x, "scale": scale[:5]})


def test_threads_keep_their_own(model):
    def shifts_by(shift):
        return all(model.run({"x": X, "shift": shift})["y"][0, 0] == 2 + shift for _ in range(200))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(shifts_by, range(8)))


def test_mistakes_are_named_and_leave_nothing(model):
    for call in (model.run, model.context().run):
        with pytest.raises(inloop.Error, match=r'"scale" expects float32\[2\], got float64\[3\]'):
            call({"x": X, "scale": np.ones(3)})
        with pytest.raises(inloop.Error, match='no input "scal"; the inputs are "x", and with a default "scale"'):
            call({"shift": 1, "x": X, "scal": [1, 1]})
        with pytest.raises(inloop.Error, match='"x" has not been set'):
            call({"shift": 1})
        assert call(X)["y"].tolist() == [[102, 130]]


def test_an_axis_is_shared_with_the_other_inputs(either_engine):
    graph = "(float[n] x, float[n] w) => (float[n] y) { y = Mul(x, w) }"
    model = small.load(graph, either_engine, w=[2.0, 3.0])
    assert model.run({"x": [1, 1, 1], "w": [4, 5, 6]})["y"].tolist() == [4, 5, 6]
    with pytest.raises(inloop.Error, match='n is 3 in input "x"'):
        model.run({"x": [1, 1, 1], "w": [4]})


def test_weights_and_shapes_can_be_overridden(either_engine):
    graph = """(float[1, 2] x, float[2, 2] w, int64[2] shape) => (float[?, ?] y) {
        product = MatMul(x, w)
        y = Reshape(product, shape)
    }"""
    model = small.load(graph, either_engine, w=np.eye(2), shape=[1, 2])
    assert model.run({"x": X, "w": [[0, 1], [1, 0]]})["y"].tolist() == [[10, 1]]
    assert model.run({"x": X, "shape": [2, 1]})["y"].tolist() == [[1], [10]]


def test_a_state_starts_as_its_default(either_engine):
    stream = small.load("(float x, float sum = {5}) => (float y) { y = Add(x, sum) }", either_engine).context()
    stream.feed_back("y", "sum")
    for _ in range(2):
        assert [stream.run({"x": x})["y"] for x in (1, 10, 100)] == [6, 16, 116]
        stream.reset_state()


def test_before_ir_version_4_they_are_constants():
    old = small.proto(AFFINE)
    old.ir_version = 3
    assert inloop.Model(old.SerializeToString()).inputs_with_defaults == []


@pytest.mark.parametrize("rows", [[], ["--rows"]])
def test_the_command_takes_them_by_name(tmp_path, rows):
    (tmp_path / "m.onnx").write_bytes(small.proto(AFFINE).SerializeToString())
    np.savez(tmp_path / "in.npz", X, scale=np.float32([5, 7]))
    report = json.loads(subprocess.check_output(["inloop", "run", "m.onnx", "in.npz", "--json", *rows], cwd=tmp_path))
    assert report["outputs"][0]["values"] == [[105, 170]]
