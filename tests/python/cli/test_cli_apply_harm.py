"""`inloop apply` never replaces a file that it reads, however that is named."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot

from command import needs_command, refusal, save
from file_server import serving
from inloop import Error, Model, apply, weaver

pytestmark = needs_command


@pytest.fixture(autouse=True)
def folder(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("DATA", "HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "data"))
    Path("data").mkdir()
    with uproot.recreate("data/e.root") as file:
        file.mktree("Events", {"x": np.float32([1, 2, 3])})
    with uproot.recreate("data/friend.root") as file:
        file.mktree("Events", {"w": np.float32([4, 5, 6])})
    save(tmp_path, "(float[n, 1] x) => (float[n, 1] y) { y = Neg(x) }")
    return tmp_path


def assert_spared(path, *arguments):
    before = Path(path).read_bytes()
    assert "one of the inputs" in refusal("apply", *arguments, "--force")
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize(
    "name", ["file:data/e.root", "file://{}/data/e.root", "$DATA/e.root", "~/e.root", "link/e.root"]
)
def test_an_input_under_another_name(folder, name):
    Path("link").symlink_to("data")
    Path("files.txt").write_text(name.format(folder))
    assert_spared("data/e.root", "model.onnx", "@files.txt", "-o", "data/")
    assert_spared("data/e.root", "model.onnx", "@files.txt", "-o", "data/e.root")


def test_an_input_that_a_server_has_from_this_disk():
    with serving("data") as url:
        assert_spared("data/e.root", "model.onnx", f"{url}/e.root", "-o", "data/")


def test_a_friend_of_each_kind(root):
    Path("friends.txt").write_text("$DATA/friend.root")
    for friend in ("data/friend.root", "f=@friends.txt"):
        assert_spared("data/friend.root", "model.onnx", "data/e.root", "--friend", friend, "-o", "data/friend.root")
    Path("friends").mkdir()
    shutil.copy("data/friend.root", "friends/e.root")
    assert_spared("friends/e.root", "model.onnx", "data/e.root", "--friend", "friends", "-o", "friends/")
    with root.TFile.Open("data/e.root", "update") as file:
        file["Events"].AddFriend("stored=Events", os.path.abspath("data/friend.root"))
        file["Events"].Write("", root.TObject.kOverwrite)
    assert_spared("data/friend.root", "model.onnx", "data/e.root", "-c", "w", "-o", "data/friend.root")


def test_a_list_a_model_and_settings():
    Path("list.root").write_text("data/e.root")
    assert_spared("list.root", "model.onnx", "@list.root", "-o", "list.root")
    shutil.copy("model.onnx", "model.root")
    assert_spared("model.root", "model.root", "data/e.root", "-o", "model.root")
    settings = '{"input_names": ["x"], "x": {"var_names": ["x"], "var_length": 1, "var_infos": {"x": %s}}}'
    Path("settings.root").write_text(settings % '{"median": 0, "norm_factor": 1}')
    assert_spared("settings.root", "model.onnx", "data/e.root", "--preprocess", "settings.root", "-o", "settings.root")
    for path in ("model.root", "settings.root"):
        before = Path(path).read_bytes()
        with pytest.raises(Error, match="one of the inputs"):
            apply(Model("model.root"), "data/e.root", path, weaver("settings.root"), force=True)
        assert Path(path).read_bytes() == before


def test_parquet_is_refused_by_its_name():
    Path("in.parquet").write_bytes(b"PAR1" + bytes(1000) + b"PAR1")
    for source, target in [("in.parquet", "out.root"), ("data/e.root", "out.parquet")]:
        message = refusal("apply", "model.onnx", source, "-o", target)
        assert "Parquet" in message and "/proc" not in message
        assert not Path(target).exists()
