"""A folder of networks' files, with a cases.json, and for each FILE a FILE.npz of what its own library gave."""

import json

import numpy as np
import pytest

import inloop
from agreement import difference, run, session
from command import inloop as command


def cases_in(folder):
    index = folder / "cases.json"
    return json.loads(index.read_text()) if index.exists() else []


def name_of(case):
    return "-".join([case["file"], *filter(None, [case.get("options", {}).get("signature")])])


def options_of(folder, case):
    options = dict(case.get("options", {}))
    return options | ({"weights": folder / options["weights"]} if "weights" in options else {})


def flags_of(options):
    flags = []
    for name, shape in options.get("shapes", {}).items():
        flags += ["--shape", f"{name}={','.join(map(str, shape))}"]
    for key in options.keys() - {"shapes"}:
        flags += [f"--{key}", ",".join(options[key]) if key == "outputs" else str(options[key])]
    return flags


def calls(model, arrays, case):
    """The inputs of each call. A model's only input or output may have another name than the case's."""
    names = {info.name: case["inputs"][0] if len(case["inputs"]) == 1 else info.name for info in model.inputs}
    tables = {}
    for info in model.inputs:
        if case["format"] == "tmva":
            spectators = [arrays[f"in/{label}"] for label in info.labels if f"in/{label}" in arrays]
            tables[info.name] = np.column_stack([arrays["in/features"], *spectators])
        else:
            tables[info.name] = arrays[f"in/{names[info.name]}"]
    for row in range(len(arrays[f"out/{case['outputs'][0]}"])):
        feeds = {}
        for info in model.inputs:
            table, lengths = tables[info.name], arrays.get(f"length/{names[info.name]}")
            value = table[row : row + 1] if table.ndim == len(info.shape) else table[row, ...]
            feeds[info.name] = np.array(value if lengths is None else value[:, : lengths[row]], info.dtype)
        yield feeds


def check_results(results, arrays, case, model):
    for stored in case["outputs"]:
        name = model.outputs[0].name if len(model.outputs) == len(case["outputs"]) == 1 else stored
        expected = arrays[f"out/{stored}"]
        actual = np.concatenate([result[name].ravel() for result in results]).reshape(expected.shape)
        why = difference(actual, expected.astype(actual.dtype))
        assert why is None, f"{name}: {why}"


def check_case(folder, case, tmp_path=None):
    """With a folder to write in, ONNX Runtime scores the conversion too."""
    path, options = folder / case["file"], options_of(folder, case)
    if "refused" in case or case.get("may_be_refused"):
        with pytest.raises(inloop.Error, match=case.get("refused", "not in the file|not supported")):
            inloop.Model(path, **options)
        return
    model = inloop.Model(path, "native", **options)
    arrays = dict(np.load(folder / f"{case['file']}.npz"))
    assert len(model.inputs) == len(case["inputs"]) or case["format"] == "tmva"
    feeds = list(calls(model, arrays, case))
    check_results([model.run(each) for each in feeds], arrays, case, model)
    is_batched = all(info.shape and not isinstance(info.shape[0], int) for info in model.inputs)
    if model.inputs and is_batched and not any(name.startswith("length/") for name in arrays):
        batch = {info.name: np.concatenate([each[info.name] for each in feeds]) for info in model.inputs}
        check_results([model.run(batch)], arrays, case, model)
    if tmp_path:
        command("convert", path, "-o", tmp_path / "model.onnx", "-f", *flags_of(options))
        reference = session(tmp_path / "model.onnx")
        check_results([run(reference, each) for each in feeds], arrays, case, model)
