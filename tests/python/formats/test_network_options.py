"""The options outputs, shapes, signature and weights; and networks in pickles and recipes."""

import gzip
import pickle
import shutil
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import pytest
import xgboost

import inloop
from agreement import same_bits
from command import save
from network_cases import calls, cases_in, name_of, options_of

KEPT = Path(__file__).with_name("networks")
SAVED_MODEL, GRAPH = KEPT / "function_variables", KEPT / "function_variables.pb.gz"


def names(infos):
    return [info.name for info in infos]


@pytest.mark.parametrize("case", cases_in(KEPT), ids=name_of)
def test_a_pickle_needs_no_file(case):
    model = inloop.Model(KEPT / case["file"], **options_of(KEPT, case))
    feeds = list(calls(model, np.load(KEPT / f"{case['file']}.npz"), case))[-1]
    assert same_bits(pickle.loads(pickle.dumps(model)).run(feeds), model.run(feeds))


@pytest.mark.parametrize("case", [case for case in cases_in(KEPT) if case["file"].endswith(".gz")], ids=name_of)
def test_a_file_that_is_cut_short_is_refused(case, tmp_path):
    whole = gzip.decompress((KEPT / case["file"]).read_bytes())
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2 + 1])
    with pytest.raises(inloop.Error, match="cut short|corrupt"):
        inloop.Model(tmp_path / "cut", **options_of(KEPT, case))


@pytest.mark.parametrize(
    "model, options, part",
    [
        ("function_variables", {}, "function_variables/variables/variables.data-00000-of-00001"),
        ("keras2_nested.json.gz", {"weights": "keras2_nested_weights.h5"}, "keras2_nested_weights.h5"),
    ],
)
def test_a_recipe_moves_with_all_its_files_and_notices_a_change(tmp_path, monkeypatch, model, options, part):
    monkeypatch.chdir(shutil.copytree(KEPT, tmp_path / "old"))
    loaded = inloop.Model(model, **options)
    columns = {info.name: ["a"] * info.shape[1] for info in loaded.inputs}
    inloop.Recipe(loaded, columns, output=loaded.outputs[-1].name).save("recipe.json")
    table = {"a": np.float32([0.5, -1])}
    expected = inloop.score(table, "recipe.json")
    monkeypatch.chdir(tmp_path)
    folder = (tmp_path / "old").rename(tmp_path / "new")
    np.testing.assert_array_equal(inloop.score(table, folder / "recipe.json"), expected)
    with open(folder / part, "ab") as file:
        file.write(b"\0")
    with pytest.raises(inloop.Error, match="has changed"):
        inloop.score(table, folder / "recipe.json")


def test_a_checkpoint_that_is_damaged_or_missing(tmp_path):
    folder = shutil.copytree(SAVED_MODEL, tmp_path / "model")
    data = next(folder.glob("variables/*.data-*"))
    data.write_bytes(data.read_bytes()[:20])
    with pytest.raises(inloop.Error, match="cut short|corrupt"):
        inloop.Model(folder)
    data.unlink()
    with pytest.raises(inloop.Error, match="is missing from"):
        inloop.Model(folder)


def test_outputs_of_a_graph_and_the_inputs_that_they_need():
    model = inloop.Model(GRAPH, outputs=["BiasAdd:0", "matmul"])
    assert (names(model.inputs), names(model.outputs)) == (["x"], ["BiasAdd", "matmul"])
    assert names(inloop.Model(SAVED_MODEL, outputs="score").outputs) == ["score"]
    assert inloop.Model(GRAPH, shapes={"x": [2, None]}).inputs[0].shape == (2, 4)


def test_an_operator_matters_only_if_an_output_needs_it(tmp_path):
    (tmp_path / "graph.pb").write_bytes(
        gzip.decompress(GRAPH.read_bytes()).replace(b"\x12\x06ArgMax", b"\x12\x06Mascot")
    )
    with pytest.raises(inloop.Error, match='operator "Mascot" is not supported.*the option outputs'):
        inloop.Model(tmp_path / "graph.pb")
    assert names(inloop.Model(tmp_path / "graph.pb", outputs=["Softmax"]).outputs) == ["Softmax"]


@pytest.mark.parametrize(
    "path, options, message",
    [
        (SAVED_MODEL, {"signature": "serve"}, 'no signature "serve".*serving_default'),
        (SAVED_MODEL, {"outputs": ["scor"]}, 'no output "scor".*score'),
        (SAVED_MODEL, {"outputs": ["best", "best"]}, "twice"),
        (GRAPH, {"outputs": ["nothing"]}, '"nothing"'),
        (GRAPH, {"shapes": {"z": [1]}}, 'no input "z"'),
        (GRAPH, {"shapes": {"x": [None, 5]}}, r"has the shape \[\?, 4\]"),
        (GRAPH, {"signature": "serve"}, "is for a SavedModel"),
        (GRAPH, {"weights": "w.h5"}, "is for Keras"),
    ],
)
def test_mistakes(path, options, message):
    with pytest.raises(inloop.Error, match=message):
        inloop.Model(path, **options)


def test_outputs_of_onnx(tmp_path, either_engine):
    graph = "(float[N] a, float[N] b) => (float[N] y, float[N] z) { h = Neg(a)\n y = Abs(h)\n z = Add(h, b) }"
    path, a = save(tmp_path, graph), np.float32([1, 2])
    assert names(inloop.Model(path, either_engine, outputs=["z", "y"]).outputs) == ["z", "y"]
    with pytest.raises(inloop.Error, match='no output "h".*shape_inference'):
        inloop.Model(path, outputs=["h"])
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(path)), path)
    model = pickle.loads(pickle.dumps(inloop.Model(path, either_engine, outputs=["h"])))
    assert names(model.inputs) == ["a"]
    assert same_bits(model.run({"a": a}), {"h": -a})


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_forests_margin(tmp_path, classes, dtype):
    x = np.random.default_rng(0).normal(size=(200, 3)).astype(dtype)
    y = x.argmax(1) % classes
    first = xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(x, y)
    second = lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1).fit(x, y).booster_
    first.save_model(tmp_path / "xgb.json")
    second.save_model(tmp_path / "lgbm.txt")
    margins = {"xgb.json": first.predict(x, output_margin=True), "lgbm.txt": second.predict(x, raw_score=True)}
    for name, expected in margins.items():
        model = inloop.Model(tmp_path / name, outputs=["score", "margin"])
        np.testing.assert_allclose(inloop.score({"features": x}, model, output="margin"), expected, atol=1e-5)
        np.testing.assert_allclose(model.run({"features": x})["margin"].squeeze(), expected, atol=1e-5)
