"""What the reader of Keras's files refuses, and how they may be saved."""

import gzip
import json
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import inloop
from agreement import same_bits

KEPT = Path(__file__).with_name("networks")
ARCHITECTURE, WEIGHTS = KEPT / "keras2_nested.json.gz", KEPT / "keras2_nested_weights.h5"
FEEDS = {"x": np.ones((1, 3), "f4"), "other": np.zeros((1, 3), "f4")}


def unpacked(name, folder):
    (folder / name).write_bytes(gzip.decompress((KEPT / f"{name}.gz").read_bytes()))
    return folder / name


def first_dense(model):
    return next(layer for layer in model["config"]["layers"] if layer["class_name"] == "Dense")


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda m: first_dense(m).update(class_name="Lambda"), r"\(Lambda\): its code is never run"),
        (lambda m: first_dense(m).update(class_name="QDense"), r"\(QDense\): this layer is not supported"),
        (lambda m: first_dense(m).update(module="my_layers"), 'module "my_layers", is not in the file'),
        (lambda m: first_dense(m)["config"].update(lora_rank=2), 'the setting "lora_rank"'),
        (lambda m: first_dense(m)["config"].update(activation="mine"), 'the activation "mine"'),
        (lambda m: first_dense(m)["config"].update(dtype="mixed_float16"), 'the type "mixed_float16"'),
        (lambda m: first_dense(m)["config"].update(use_bias=False), "takes 1 weights"),
        (lambda m: first_dense(m)["inbound_nodes"][0][0][3].update(training=True), "training=True"),
        (lambda m: first_dense(m)["inbound_nodes"][0][0][3].update(scale=2), 'the argument "scale"'),
        (lambda m: first_dense(m)["inbound_nodes"][0][0].__setitem__(0, first_dense(m)["name"]), "a cycle"),
        (lambda m: m["config"]["layers"][-1]["config"].update(units=7), r"must have the shape \[2, 7\]"),
        (lambda m: m.update(class_name="Tagger"), 'class "Tagger" is not in the file'),
        (lambda m: m.update(keras_version="1.2.2"), "Keras 2 and 3"),
    ],
)
def test_what_is_not_understood_is_named(tmp_path, change, message):
    model = json.loads(gzip.decompress(ARCHITECTURE.read_bytes()))
    change(model)
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(inloop.Error, match=message):
        inloop.Model(tmp_path / "model.json", weights=WEIGHTS)


def test_each_half_asks_for_the_other():
    for half in (ARCHITECTURE, WEIGHTS):
        with pytest.raises(inloop.Error, match="the option weights"):
            inloop.Model(half)
    with pytest.raises(inloop.Error, match="no HDF5 or .keras file"):
        inloop.Model(ARCHITECTURE, weights=__file__)


def test_json_as_an_editor_saves_it(tmp_path):
    text = json.dumps(json.loads(gzip.decompress(ARCHITECTURE.read_bytes())), indent=2, sort_keys=True)
    (tmp_path / "model.json").write_text(f"\n{text}\n", "utf-8-sig", newline="\r\n")
    edited, clean = (inloop.Model(path, weights=WEIGHTS) for path in (tmp_path / "model.json", ARCHITECTURE))
    assert same_bits(edited.run(FEEDS), clean.run(FEEDS))


def test_an_archive_that_was_packed_again(tmp_path):
    original = unpacked("keras3_dense.keras", tmp_path)
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(tmp_path / "new.zip", "w", zipfile.ZIP_DEFLATED) as new:
        for name in sorted(old.namelist()):
            new.writestr(name, old.read(name))
    x = {"x": np.ones((1, 4), "f4")}
    assert same_bits(inloop.Model(tmp_path / "new.zip").run(x), inloop.Model(original).run(x))


@pytest.mark.parametrize("way", ["external link", "soft link", "external storage", "virtual", "unwritten", "plugin"])
def test_a_file_cannot_make_us_read_another(tmp_path, way):
    path, other = unpacked("keras2_masked_gru.h5", tmp_path), str(tmp_path / "other.h5")
    with h5py.File(path, "r+") as file, h5py.File(other, "w") as second:
        group = file["model_weights/gru"]
        name = group.attrs["weight_names"][0]
        second["values"] = values = group[name][:]
        del group[name]
        if way.endswith("link"):
            group[name] = h5py.ExternalLink(other, "values") if way == "external link" else h5py.SoftLink("/there")
        elif way == "virtual":
            layout = h5py.VirtualLayout(values.shape, "f4")
            layout[:] = h5py.VirtualSource(second["values"])
            group.create_virtual_dataset(name, layout)
        else:
            settings = {"external storage": {"external": other}, "plugin": {"data": values, "compression": "lzf"}}
            group.create_dataset(name, values.shape, "f4", **settings.get(way, {}))
    with pytest.raises(inloop.Error, match="no link is followed|in another file|corrupt|compression of"):
        inloop.Model(path)
