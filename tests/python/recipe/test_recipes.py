"""Recipes and their files. columns/test_columns.py takes its table of cases through them too."""

import ast
import graphlib
import hashlib
import json
import pickle
import re
import shutil
from pathlib import Path

import awkward as ak
import jsonschema
import numpy as np
import onnx
import pytest

import inloop
import small_formats
import small_models as small
from command import as_json, needs_command, save
from command import inloop as command
from front_ends import SCHEMA
from inloop import Columns, Group, Output, Recipe

EVENTS = {"a": np.float32([1, 2, 3]), "b": np.float32([4, 5, 6]), "c": np.float32([7, 8, 9]), "k": np.arange(3)}
NUMBER = "(float[n, 2] x) => (float[n, 1] y) { y = MatMul(x, w) }"
TWO = "(float[n, 2] x) => (float[n, 2] y, float[n, 2] z) { y = Identity(x)\n z = Neg(x) }"


@pytest.fixture
def folder(tmp_path):
    save(tmp_path, NUMBER, "m.onnx", w=small.digits(2))
    save(tmp_path, NUMBER, "tenfold.onnx", w=10 * small.digits(2))
    save(tmp_path, TWO, "two.onnx")
    return tmp_path


def scores(*arguments, **options):
    return inloop.score(EVENTS, *arguments, **options).tolist()


def written(folder, contents):
    path = folder / "recipe.json"
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
    return path


def test_the_file_is_short_and_omits_defaults(folder):
    model = inloop.Model(folder / "m.onnx", precision="fast")
    Recipe(model, ["log(a)", 500.0], where="b > 4", otherwise=-np.inf, per="auto").save(folder / "r.json")
    digest = hashlib.sha256((folder / "m.onnx").read_bytes()).hexdigest()
    assert json.loads((folder / "r.json").read_text()) == {
        "version": 1,
        "models": [{"path": "m.onnx", "sha256": digest, "options": {"precision": "fast"}}],
        "columns": ["log(a)", 500.0],
        "where": "b > 4",
        "otherwise": "-inf",
    }
    first = (folder / "r.json").read_bytes()
    Recipe.load(folder / "r.json").save(folder / "r.json")
    assert (folder / "r.json").read_bytes() == first


def test_version_1_stays_readable(folder):
    text = """{"version": 1, "models": ["m.onnx", {"path": "tenfold.onnx", "options": {"engine": "ort"}}],
        "columns": {"x": ["p", "b"]}, "rename": {"p": "a + 1"}, "fold": "k % 2", "where": "k < 2", "otherwise": -1,
        "output": {"one": {"output": "y", "index": 0}}}"""
    assert inloop.score(EVENTS, written(folder, text.encode()))["one"].tolist() == [24, 350, -1]


def test_a_folder_can_be_moved_and_linked_to(folder, tmp_path_factory, monkeypatch):
    (folder / "recipes").mkdir()
    monkeypatch.chdir(folder)
    recipe = Recipe("m.onnx", ["a", "b"])
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    monkeypatch.chdir(elsewhere)
    recipe.save(folder / "recipes" / "r.json")
    shutil.move(folder, elsewhere / "moved")
    Path("link.json").symlink_to("moved/recipes/r.json")
    assert scores("moved/recipes/r.json") == scores("link.json") == [14, 25, 36]


@pytest.mark.parametrize("name", list(small_formats.FILES))
def test_forests_and_their_variables(tmp_path, name):
    (tmp_path / name).write_bytes(small_formats.FILES[name])
    model = inloop.Model(tmp_path / name)
    count = model.inputs[0].shape[1]
    names = model.inputs[0].labels or [f"v{i}" for i in range(count)]
    events = {key: np.float32([-2, 0.5, 7]) * (i + 1) for i, key in enumerate(names)}
    Recipe(model, None if model.inputs[0].labels else names).save(tmp_path / "r.json")
    expected = inloop.score(events, model, names)
    np.testing.assert_array_equal(inloop.score(events, tmp_path / "r.json"), expected)
    events["other"] = events.pop(names[0])
    np.testing.assert_array_equal(inloop.score(events, tmp_path / "r.json", {names[0]: "other"}), expected)


def test_a_dict_renames_columns_everywhere_at_once(folder):
    recipe = Recipe([folder / "m.onnx", folder / "tenfold.onnx"], ["a", "b"], fold="k % 2", where="a < 3", otherwise=0)
    assert scores(recipe) == [14, 250, 0]
    assert scores(recipe, {"a": "b - 4", "b": "a", "k": 0}) == [1, 12, 23]
    twice = Recipe(Recipe(recipe, {"a": "p"}), {"p": "c - 7"})
    twice.save(folder / "r.json")
    assert scores(twice) == scores(folder / "r.json") == scores(pickle.loads(pickle.dumps(twice))) == [4, 150, 26]
    assert "renamed: a = p" in inloop.explain(EVENTS, twice)


def test_renames_reach_groups_and_keep_an_index_an_index():
    model = small.load("(float[b, n, 1] x) => (float[b, 1] y) { y = ReduceSum<keepdims = 0>(x, axis) }", axis=[1])
    recipe = Recipe(model, Columns(["pt * w[jetIdx]"], group=Group("jetIdx", count="w")))
    events = {"pt": [[1.0, 2, 3]], "w": [[10.0, 100]], "owner": ak.values_astype(ak.Array([[1, 0, 1]]), "i4")}
    assert inloop.score(events, recipe, {"jetIdx": "owner"}).tolist() == [[20, 400]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"aa": "c"}, 'reads no column "aa" to rename; it reads "a", "b"'),
        ({"A": "c"}, 'did you mean "a"'),
        ({"a": "typo"}, 'no column "typo"'),
        (["a", "c"], "a recipe has its own columns"),
        ({"x": ["a", "c"]}, "a recipe has its own columns"),
    ],
)
def test_a_rename_that_would_do_nothing_is_an_error(folder, columns, message):
    with pytest.raises(inloop.Error, match=message):
        scores(Recipe(folder / "m.onnx", ["a", "b"]), columns)


def test_options_replace_a_recipes_own(folder):
    recipe = Recipe(folder / "two.onnx", ["a", "b"], output="z", index=0, where="k > 0", otherwise=0)
    assert scores(recipe, index=1, otherwise=9) == [9, -5, -6]
    assert scores(recipe, output="y", where="k < 1") == [[1, 4], [0, 0], [0, 0]]
    with pytest.raises(inloop.Error, match="cannot be one of several"):
        scores([recipe, recipe], fold="k")


def test_a_recipe_of_several_results(root, folder):
    recipe = Recipe(folder / "two.onnx", ["a", "b"], output={"p": Output("y", index=1), "q": Output("z", index=0)})
    recipe.save(folder / "r.json")
    assert {k: v.tolist() for k, v in inloop.score(EVENTS, recipe).items()} == {"p": [4, 5, 6], "q": [-1, -2, -3]}
    assert scores(recipe, output="q") == [-1, -2, -3]
    df = root.RDataFrame(1).Define("a", "1.").Define("b", "4.")
    df = inloop.rdf.define(df, None, folder / "r.json")
    df = inloop.rdf.define(df, {"up": "p"}, folder / "r.json", {"b": "2 * b"})
    assert [df.Sum(name).GetValue() for name in ("p", "q", "up")] == [4, -1, 8]
    with pytest.raises(inloop.Error, match='has the results "p", "q"; say which'):
        inloop.rdf.define(df, "s", recipe)


def test_cpp_saves_what_python_does(root, folder):
    assert root.gInterpreter.Declare("""#include <inloop/rdf.hpp>
        double recipe_in_cpp(std::string model, std::string path) {
          using namespace inloop::rdf;
          inloop::Recipe(model, {"a", 2}, Scoring().where("a > 0"), Output().index(0)).save(path);
          auto df = ROOT::RDataFrame(1).Define("c", [] { return 7.; });
          return *define(df, "s", inloop::Recipe(path), {Input("a", {"c"})}).Sum<float>("s");
        }""")
    assert root.recipe_in_cpp(str(folder / "m.onnx"), str(folder / "cpp.json")) == 72
    Recipe(folder / "m.onnx", ["a", 2], where="a > 0", index=0).save(folder / "python.json")
    assert (folder / "cpp.json").read_text() == (folder / "python.json").read_text()


GOOD = {"version": 1, "models": ["m.onnx"], "columns": ["a", "b"]}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b'{"version": 1,\n "models": ["m.onnx",]}', "not valid JSON.*line 2"),
        (b"{'version': 1}", "not valid JSON.*line 1"),
        (b'{"version": 1, "models": "m.onnx", "where": "a", "where": "b"}', '"where" is given twice'),
        (b'{"version": 1, "columns": ' + b"[" * 100_000, "nested more than 32"),
        (json.dumps(GOOD).encode() + b" " * 2**22, "limit of 4194304 bytes"),
        (json.dumps(GOOD).encode() + b"\0x", "zero byte"),
        (json.dumps(GOOD).encode("utf-16"), "UTF-16; save it as UTF-8"),
        (GOOD | {"colums": []}, 'no option "colums" .did you mean "columns"'),
        (GOOD | {"columns": {"x": {"names": ["a", "b"], "padto": 2}}}, 'no option "padto"'),
        (GOOD | {"models": [{"path": "m.onnx", "sha": ""}]}, 'no option "sha"'),
        (GOOD | {"models": [{"path": "m.onnx", "options": {"precison": "fast"}}]}, 'no option "precison"'),
        (GOOD | {"version": 2, "later": 1}, "has version 2, and this inloop reads up to version 1"),
        (GOOD | {"version": "1"}, 'version cannot be "1"'),
        ({"models": ["m.onnx"]}, 'needs a "version"'),
        ({"version": 1}, 'needs "models"'),
        (GOOD | {"models": ["m.onnx"] * 1025}, "limit of 1024 models"),
        (GOOD | {"models": ["gone.onnx"]}, 'the model "gone.onnx" is missing'),
        (GOOD | {"models": ["recipe.json"]}, "this is a recipe, and not a model"),
        (GOOD | {"models": [{"path": "m.onnx", "sha256": "0" * 64}]}, '"m.onnx" has changed'),
        (GOOD | {"otherwise": "-1"}, 'otherwise cannot be "-1"'),
        (GOOD | {"rename": [{"a": "a"}] * 9}, "8 times at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(folder, contents, message):
    with pytest.raises(inloop.Error, match=f"recipe.json: .*{message}"):
        scores(written(folder, contents))


def test_a_file_from_windows_reads_the_same(folder):
    text = json.dumps({"$schema": "recipe.schema.json"} | dict(reversed(GOOD.items())), indent="\t")
    assert scores(written(folder, ("\r\n" + text).replace("\n", "\r\n").encode("utf-8-sig"))) == [14, 25, 36]


def test_changed_weights_are_an_error(folder):
    proto = small.proto(NUMBER, w=small.digits(2))
    onnx.save(proto, folder / "e.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    Recipe(folder / "e.onnx", ["a", "b"]).save(folder / "r.json")
    assert scores(folder / "r.json") == [14, 25, 36]
    (folder / "w.bin").write_bytes(np.float32([1, 1]).tobytes())
    with pytest.raises(inloop.Error, match='"w.bin" has changed'):
        scores(folder / "r.json")


def test_saving_loses_nothing(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    recipe = Recipe(folder / "m.onnx", ["a", "b"])
    for unsaved, name, message in [
        (recipe, "m.onnx", "it is one of the inputs"),
        (recipe, "none/r.json", "cannot write"),
        (Recipe(small.number(2), ["a", "b"]), "two.onnx", "was not loaded from a file"),
        (Recipe(folder / "m.onnx", ["a", "\udcff"]), "two.onnx", "not UTF-8"),
    ]:
        with pytest.raises(inloop.Error, match=message):
            unsaved.save(folder / name)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    shutil.copy(folder / "tenfold.onnx", folder / "m.onnx")
    with pytest.raises(inloop.Error, match="has changed or gone since the model was loaded"):
        recipe.save(folder / "r.json")
    assert scores(recipe) == [14, 25, 36]


@pytest.mark.parametrize(
    ("contents", "schema"),
    [
        (GOOD | {"?": 0}, SCHEMA),
        (GOOD | {"models": [{"?": 0}]}, SCHEMA["$defs"]["model"]),
        (GOOD | {"models": [{"path": "m.onnx", "options": {"?": 0}}]}, SCHEMA["$defs"]["options"]),
        (GOOD | {"columns": {"x": {"?": 0}}}, SCHEMA["$defs"]["input"]),
        (GOOD | {"columns": {"x": {"group": {"?": 0}}}}, SCHEMA["$defs"]["group"]),
        (GOOD | {"columns": {"x": {"scalings": [{"?": 0}]}}}, SCHEMA["$defs"]["scaling"]),
        (GOOD | {"output": {"s": {"?": 0}}}, SCHEMA["$defs"]["output"]),
    ],
    ids=lambda _: "",
)
def test_the_schema_has_the_keys_that_are_read(folder, contents, schema):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(contents, SCHEMA)
    with pytest.raises(inloop.Error) as refusal:
        Recipe(written(folder, contents))
    assert set(str(refusal.value).split("the options are ")[1].split(", ")) == set(schema["properties"])


@needs_command
def test_inspect_shows_a_recipes_plan_and_how_to_use_a_model(root, folder):
    Recipe(folder / "m.onnx", ["log(a)", "b"], where="k > 0").save(folder / "r.json")
    assert re.search(r"m.onnx(?s:.*)where: k > 0(?s:.*)log\(a\)", command("inspect", folder / "r.json").stdout)
    assert re.search(r"define(?s:.*)inloop.score(?s:.*)model.run", command("inspect", folder / "m.onnx").stdout)
    for name in ("r.json", "m.onnx", "two.onnx"):
        names = {"events": EVENTS | {"column_0": EVENTS["a"], "column_1": EVENTS["b"]}, "df": root.RDataFrame(1)}
        for column in names["events"]:
            names["df"] = names["df"].Define(column, "1.")
        snippets = as_json("inspect", folder / name)["snippets"]
        exec(snippets["define"] + snippets["score"], names)
        assert names["df"].HasColumn("score") and len(names["scores"]) == 3


def test_the_package_has_no_circle_of_imports():
    graph = {}
    for path in Path(inloop.__file__).parent.glob("*.py"):
        found = [node for node in ast.walk(ast.parse(path.read_text())) if getattr(node, "level", 0)]
        graph[path.stem] = {node.module or alias.name for node in found for alias in node.names}
    assert "_recipe" in graphlib.TopologicalSorter(graph).static_order()
