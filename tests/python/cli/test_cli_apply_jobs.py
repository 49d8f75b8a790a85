"""`inloop apply` in production: folders, lists, friends and the record."""

import hashlib
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import uproot

from command import as_json, inloop, needs_command, refusal, save
from inloop import Columns, Error, Model, Output, Recipe, apply, score

pytestmark = [needs_command, pytest.mark.xdist_group("apply_jobs")]

EVENTS = {"a.root": range(1000), "none.root": range(0), "b.root": range(1000, 2000)}


def write(path, tree="Events", **branches):
    path.parent.mkdir(exist_ok=True)
    with uproot.recreate(path) as file:
        file.mktree(tree, branches)


def read(path, name="score"):
    with uproot.open(path) as file:
        return file["Events"][name].array().tolist()


def record(path):
    with uproot.open(path) as file:
        return json.loads(str(file["inloop"]))


@pytest.fixture(autouse=True)
def folder(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, events in EVENTS.items():
        write(tmp_path / "in" / name, event=np.array(events, "u8") + 2**63, x=np.array(events, "f4"))
    save(tmp_path, "(float[n, 1] x) => (float[n, 1] y) { y = Neg(x) }")
    save(tmp_path, "(float[n, 1] x) => (float[n, 1] y) { y = Abs(x) }", "other.onnx")
    (tmp_path / "files.txt").write_text("".join(f"in/{name}\n" for name in EVENTS))
    return tmp_path


def test_a_folder_gets_a_friend_for_each_input_and_a_rerun_completes_it(folder):
    arguments = ["apply", "model.onnx", "@files.txt", "-o", "out/scores/", "--keep", "event", "-j", 3]
    assert as_json(*arguments)["written"] == [f"out/scores/{name}" for name in EVENTS]
    for name, events in EVENTS.items():
        assert read(f"out/scores/{name}") == [-i for i in events]
        assert read(f"out/scores/{name}", "event") == [2**63 + i for i in events]
    stored = record("out/scores/b.root")
    assert stored["models"][0]["sha256"] == hashlib.sha256((folder / "model.onnx").read_bytes()).hexdigest()
    assert [(each["path"], each["entries"]) for each in stored["inputs"]] == [(str(folder / "in/b.root"), 1000)]

    (folder / "out/scores/a.root").unlink()
    before = (folder / "out/scores/b.root").stat().st_mtime_ns
    (folder / "in").rename("moved")
    arguments[2:3] = [f"moved/{name}" for name in EVENTS]
    again = as_json(*arguments)
    assert (again["written"], len(again["skipped"]), again["events"]) == (["out/scores/a.root"], 2, 1000)
    assert (folder / "out/scores/b.root").stat().st_mtime_ns == before
    assert sorted(path.name for path in (folder / "out/scores").iterdir()) == sorted(EVENTS)


def test_a_stale_output_is_neither_skipped_nor_replaced(folder):
    arguments = ["in/a.root", "-o", "out/"]
    inloop("apply", "model.onnx", *arguments)
    assert "another model" in refusal("apply", "other.onnx", *arguments)
    assert "other columns or settings" in refusal("apply", "model.onnx", *arguments, "--where", "x > 1")
    write(folder / "in/a.root", x=np.ones(1000, "f4"))
    assert "another input" in refusal("apply", "model.onnx", *arguments)
    assert read("out/a.root") == [-i for i in range(1000)]
    whole = (folder / "out/a.root").read_bytes()
    (folder / "out/a.root").write_bytes(whole[: len(whole) // 2])
    assert '"out/a.root" exists, but' in refusal("apply", "model.onnx", *arguments)
    inloop("apply", "model.onnx", *arguments, "--force")
    assert read("out/a.root") == [-1] * 1000


def test_a_failure_keeps_the_files_before_it(folder):
    arguments = [
        "apply",
        "model.onnx",
        "--model",
        "other.onnx",
        "@files.txt",
        "-o",
        "out/",
        "--fold",
        "x < 1500 ? 1 : 2",
    ]
    assert "in/b.root: entry 500: " in refusal(*arguments)
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["a.root", "none.root"]
    assert read("out/a.root") == list(range(1000))


def test_the_record_has_the_uuid_that_root_shows(root, folder):
    inloop("apply", "model.onnx", "in/b.root", "-o", "out.root")
    with root.TFile.Open(str(folder / "in/b.root")) as file:
        assert record("out.root")["inputs"][0]["uuid"] == file.GetUUID().AsString()


def test_a_folder_never_loses_a_file(folder):
    assert "one of the inputs" in refusal("apply", "model.onnx", "@files.txt", "-o", "in", "--force")
    shutil.copy("in/b.root", "a.root")
    assert "have the same name" in refusal("apply", "model.onnx", "in/a.root", "a.root", "-o", "out/")


def test_lists_as_people_save_them(folder):
    shutil.copy("in/b.root", "my #2.root")
    (folder / "files.txt").write_bytes(b'\xef\xbb\xbfin/a.root \r\n\r\n# later\r\n  my #2.root\r\n"in/a.root"')
    inloop("apply", "model.onnx", "@files.txt", "-o", "out.root")
    assert read("out.root") == [-i for i in [*range(2000), *range(1000)]]
    assert [each["entries"] for each in record("out.root")["inputs"]] == [1000] * 3
    for contents, words in [("in/a.root".encode("utf-16"), "UTF-16"), (b"# none\n", "names no file")]:
        (folder / "files.txt").write_bytes(contents)
        assert words in refusal("apply", "model.onnx", "@files.txt", "-o", "new.root")
    assert 'cannot read "absent"' in refusal("apply", "model.onnx", "@absent", "-o", "new.root")


def test_friends_in_a_file_a_folder_and_a_list(folder):
    inloop("apply", "model.onnx", "@files.txt", "-o", "whole.root")
    inloop("apply", "other.onnx", "@files.txt", "-o", "each/")
    for name, events in EVENTS.items():
        write(folder / "extra" / f"of_{name}", "weights", w=np.full(len(events), 0.5))
    (folder / "extra.txt").write_text("".join(f"extra/of_{name}\n" for name in EVENTS))
    friends = ["--friend", "minus=whole.root", "--friend", "plus=each", "--friend", "@extra.txt"]
    inloop("apply", "model.onnx", "@files.txt", "-o", "out.root", *friends, "-c", "3 * minus.score + plus.score - w")
    assert read("out.root") == [2 * i + 0.5 for i in range(2000)]

    arguments = ["apply", "model.onnx", "-o", "new.root", "-c", "score"]
    assert 'in the friends "minus", "plus"' in refusal(*arguments, "@files.txt", *friends)
    assert "in the same order" in refusal(*arguments, "in/b.root", "in/a.root", "--friend", "whole.root")
    assert "has 2000 entries" in refusal(*arguments, "in/a.root", "--friend", "whole.root")
    assert "has 1000 entries" in refusal(*arguments, "@files.txt", "--friend", "each/a.root")


def test_a_plan_writes_nothing(folder):
    plan = inloop("apply", "model.onnx", "in/a.root", "-c", "max(x, 2)", "--where", "x > 5", "--plan").stdout
    assert "max(x, 2)" in plan and "x > 5" in plan
    assert not list(folder.glob("*.root"))


def test_from_python(folder):
    paths = [folder / "in" / name for name in EVENTS]
    models = [Model("model.onnx"), "other.onnx"]
    options = {
        "fold": "event % 2",
        "where": "x >= 2",
        "otherwise": -np.inf,
        "keep": "event",
        "name": {"s": Output(index=0)},
    }
    assert apply(models, paths, "out/", Columns(["max(x, 3)"]), **options)["events"] == 2000
    assert read("out/a.root", "s")[:6] == [-np.inf, -np.inf, -3, 3, -4, 5]
    assert len(apply(models, "@files.txt", folder / "out", ["max(x, 3)"], **options)["skipped"]) == 3
    apply("model.onnx", paths, "-again.root", "first.s", friends={"first": [f"out/{name}" for name in EVENTS]})
    assert read("./-again.root")[1000:1002] == [1000, -1001]
    with pytest.raises(Error, match='no column "z"'):
        apply("model.onnx", paths, "new.root", ["z"])


def test_outputs_that_hadd_has_merged_are_a_friend(folder):
    inloop("apply", "model.onnx", "@files.txt", "-o", "each/")
    subprocess.run(["hadd", "merged.root", *(f"each/{name}" for name in EVENTS)], check=True)
    subprocess.run(["hadd", "swapped.root", *(f"each/{name}" for name in reversed(EVENTS))], check=True)
    arguments = ["apply", "model.onnx", "@files.txt", "-c", "score", "-o", "out.root", "--friend"]
    assert "in the same order" in refusal(*arguments, "swapped.root")
    inloop(*arguments, "merged.root")
    assert read("out.root") == list(range(2000))


@pytest.mark.deep
def test_one_friend_for_many_inputs_takes_little_memory(folder):
    def megabytes(*arguments):
        process = subprocess.Popen(["inloop", "apply", "model.onnx", "@many.txt", "-j1", *arguments])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss / 1024

    write(folder / "one.root", x=np.ones(2, "f4"))
    (folder / "many.txt").write_text("one.root\n" * 10_000)
    alone = megabytes("-o", "first.root")
    assert megabytes("-c", "score", "--friend", "first.root", "-o", "second.root") < alone + 100


def test_python_the_shell_and_a_recipe_complete_each_others_runs(folder):
    save(
        folder,
        "(float[b, n, 1] x) => (float[b, 2] y) { t = ReduceSum<keepdims = 0>(x, axis)\n y = Concat<axis = 1>(t, t) }",
        "set.onnx",
        axis=[1],
    )
    write(folder / "jets.root", pt=np.ones((3, 2), "f4"))
    columns = Columns(["pt"], pad_to=3)
    Recipe("set.onnx", columns, index=1).save("recipe.json")
    assert apply(Model("set.onnx"), "jets.root", "out/", columns, index=1)["written"]
    assert apply("recipe.json", "jets.root", "out/")["skipped"]
    assert as_json("apply", "recipe.json", "jets.root", "-o", "out/")["skipped"]
    flags = ["apply", "set.onnx", "jets.root", "-o", "out/", "-c", "pt", "--pad-to", 3, "-s"]
    assert as_json(*flags, "score=[1]")["skipped"]
    assert "other columns or settings" in refusal(*flags, "score=[0]")


def test_the_record_holds_a_recipe_that_runs(folder):
    Recipe("model.onnx", ["pt"], where="pt < 2", otherwise=9).save("recipe.json")
    inloop("apply", "recipe.json", "in/a.root", "-o", "first.root", "-c", "pt=x + 1", "-s", "up")
    (folder / "in" / "again.json").write_text(json.dumps(record("first.root")["recipe"]))
    inloop("apply", "in/again.json", "in/a.root", "-o", "second.root")
    assert read("first.root", "up") == read("second.root", "up") == [-1] + [9] * 999
    with pytest.raises(Error, match="one of the inputs"):
        apply(Recipe("recipe.json"), "in/a.root", "recipe.json", {"pt": "x"}, force=True)
    assert "one of the inputs" in refusal("apply", "recipe.json", "in/a.root", "-o", "model.onnx", "-c", "pt=x", "-f")


SETTINGS_BEFORE_RECIPES = """{"inputs":[{"name":"","columns":["x + 1"],"pad_to":null,"pad_values":[],"truncate_to":null,
"features":0,"group":{"index":"","count":"","sort_by":""},"scalings":[],"mask_of":"","invert":false}],"outputs":[{
"column":"s","output":"y","index":null,"label":"0","has_label":true,"label_may_be_index":true}],"per":0,"fold":"",
"where":"x < 5","otherwise":"-1","keep":["event"]}"""


def test_an_output_from_before_recipes_is_a_friend_and_is_finished(folder):
    flags = ["apply", "model.onnx", "in/a.root", "-c", "x + 1", "-s", "s=y[0]", "--keep", "event", "--where", "x < 5"]
    inloop(*flags, "--otherwise=-1", "-o", "new.root")
    earlier = {key: record("new.root")[key] for key in ("version", "models", "inputs")}
    write(folder / "old" / "a.root", s=np.float32(read("new.root", "s")))
    with uproot.update("old/a.root") as file:
        file["inloop"] = json.dumps(earlier | {"settings": json.loads(SETTINGS_BEFORE_RECIPES)})
    inloop("apply", "other.onnx", "in/a.root", "-o", "next.root", "-c", "old.s", "--friend", "old=old/")
    assert read("next.root") == [1, 2, 3, 4, 5] + [1] * 995
    assert as_json(*flags, "--otherwise=-1", "-o", "old/")["skipped"] == ["old/a.root"]
    assert "other columns or settings" in refusal(*flags, "--otherwise=-2", "-o", "old/")


@pytest.mark.parametrize(
    "given",
    [{"otherwise": "-1"}, {"index": False}, {"index": 0.0}, {"threads": "1"}, {"output": 0}, {"wher": "x"}],
    ids=str,
)
def test_apply_and_score_refuse_alike(given):
    with pytest.raises(Error) as scored:
        score({"x": [1.0]}, "model.onnx", **given)
    with pytest.raises(Error) as applied:
        apply("model.onnx", "in/a.root", "out.root", **given)
    assert str(scored.value) == str(applied.value)
