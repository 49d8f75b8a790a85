"""inloop.Model from Python: arrays in, arrays out, threads and pickles."""

import gc
import pickle
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest

import inloop
import small_models as small

ROWS = np.array([[1, 2, 3], [4, 5, 6]], np.float32)


def field_of_packed_records(values):
    records = np.zeros(values.shape, [("flag", "u1"), ("value", "f4")])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "row-major": ROWS,
    "column-major": np.asfortranarray(ROWS),
    "strided": np.repeat(ROWS, 2, axis=1)[:, ::2],
    "reversed": ROWS[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": ROWS.astype(">f4"),
    "unaligned": np.frombuffer(b"\0" + ROWS.tobytes(), np.float32, offset=1).reshape(2, 3),
    "record field": field_of_packed_records(ROWS),
    "list": ROWS.tolist(),
    "unmasked": np.ma.array(ROWS),
    **{name: ROWS.astype(name) for name in ("float16", "float64", "longdouble", "int8", "uint16", "int64", "uint64")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_type_is_read_by_index(either_engine, layout):
    model = small.number(3, either_engine, batch="n")
    assert model.run({"x": LAYOUTS[layout]})["y"].tolist() == [[123], [456]]
    assert model.run_rows({"x": LAYOUTS[layout]})["y"].tolist() == [[123], [456]]


def test_a_broadcast_array_and_other_ways_to_name_it():
    model = small.number(3, batch="n")
    x = np.broadcast_to(ROWS[0], (2, 3))
    assert model.run(x)["y"].tolist() == model.run(MappingProxyType({"x": x}))["y"].tolist() == [[123], [123]]


def test_results_belong_to_the_caller(either_engine):
    model = small.echo("float[n]", either_engine)
    first = model.run({"x": [1.0, 2.0]})["y"]
    model.run({"x": [3.0, 4.0]})
    assert model.run({"x": np.empty(0)})["y"].shape == (0,)
    del model
    gc.collect()
    assert first.tolist() == [1, 2]
    assert first.flags.owndata and first.flags.writeable


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": [1.5]}, r'input "x" expects int32\[n\], got float64\[1\]'),
        ({"x": [2**40]}, "out of the range of int32"),
        ({"x": [[1], [2]]}, r"expects int32\[n\], got int64\[2, 1\]"),
        ({"x": [[1], [2, 3]]}, "not a rectangular array"),
        ({"x": [1j]}, "unsupported type complex128"),
        ({"x": np.ma.array([1, 2], mask=[0, 1])}, "masked values"),
        ({"x": [object()]}, "only strings"),
        ({"z": [1]}, 'no input "z"; the inputs are "x"'),
        ({0: [1]}, "named by strings"),
        ({}, '"x"'),
    ],
)
def test_a_bad_input_is_an_error_and_the_next_call_is_right(either_engine, inputs, message):
    model = small.echo("int32[n]", either_engine)
    with pytest.raises(inloop.Error, match=message):
        model.run(inputs)
    assert model.run({"x": [True, False]})["y"].tolist() == [1, 0]


def test_strings_scalars_and_half_precision():
    assert small.echo("string[n]").run({"x": np.array(["µ", ""])})["y"].tolist() == ["µ", ""]
    assert small.echo("double").run({"x": 2.5})["y"].shape == ()
    assert small.echo("float16[1]").run({"x": [0.1]})["y"] == np.float16(0.1)
    assert small.echo("bfloat16[1]").run({"x": [1.003]})["y"] == np.float32(1)


def test_a_caller_can_ask_for_some_outputs(either_engine):
    model = small.classifier(either_engine)
    assert list(model.run({"x": ROWS})) == ["label", "probabilities"]
    assert list(model.run({"x": ROWS}, "probabilities")) == ["probabilities"]
    assert model.run({"x": ROWS}, ["label"])["label"].tolist() == [2, 2]
    with pytest.raises(inloop.Error, match='no output "labels"'):
        model.run({"x": ROWS}, "labels")


def test_the_description():
    model = small.classifier("ort")
    [x], [_, probabilities] = model.inputs, model.outputs
    assert (x.name, x.dtype, x.shape, x.kind, x.optional) == ("x", "float32", ("N", 3), "tensor", False)
    assert probabilities.labels == ["5", "4", "21"]
    assert (model.engine, model.plan()) == ("ort", [])
    assert model.engine_reason


def test_the_profile_names_the_steps_of_the_plan():
    model = inloop.Model(small.dense(3, 2).SerializeToString(), "native")
    profile = model.profile({"x": ROWS[:1]}, repeats=3)
    assert set() < {step.description for step, _ in profile} <= {step.description for step in model.plan()}
    assert all(seconds >= 0 for _, seconds in profile)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "fast"}, 'engine must be one of "auto", "native", "ort"'),
        ({"threads": 2}, 'no option "threads".*intra_op_threads'),
        ({"max_workspace_bytes": -1}, "max_workspace_bytes cannot be -1"),
        ({"providers": [3]}, "providers cannot be"),
    ],
)
def test_a_bad_option_is_an_error(options, message):
    with pytest.raises(inloop.Error, match=message):
        inloop.Model(small.dense(3, 2).SerializeToString(), **options)


def test_a_long_call_lets_other_threads_run(either_engine):
    model = small.load("(float[n, n] x) => (float[n, n] y) { y = MatMul(x, x) }", either_engine)
    x = np.ones((400, 400), np.float32)
    model.run({"x": x[:1, :1]})
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if this one lets go.
    try:
        other.start()
        go.set()
        assert any(model.run({"x": x}) and ran.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_a_model(either_engine):
    model = small.echo("float[n]", either_engine)

    def is_right(length):
        x = np.arange(length, dtype=np.float32)
        return np.array_equal(model.run({"x": x})["y"], x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, np.random.default_rng(0).integers(0, 50_000, 300)))


def test_a_pickle_needs_no_file_and_keeps_the_options(either_engine, tmp_path):
    path = small.save_with_external_weights(small.dense(3, 2, batch="n"), tmp_path)
    model = inloop.Model(path, either_engine, dimensions={"n": 2})
    for file in tmp_path.iterdir():
        file.unlink()
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.name, copy.engine, copy.inputs[0].shape) == (model.name, model.engine, (2, 3))
    assert np.array_equal(copy.run({"x": ROWS})["y"], model.run({"x": ROWS})["y"])


def restore(state):
    model = inloop.Model.__new__(inloop.Model)
    model.__setstate__(state)
    return model


def test_the_first_format_of_pickles_still_loads():
    def number(value):
        return value.to_bytes(8, "little")

    file = small.proto("(float[1] x) => (float[1] y) { y = Neg(x) }").SerializeToString()
    options = [2, 0, 3, 2**30, 1, 1, 3, 0, 0, 0, 0]
    state = b"inloop model\n" + number(1) + number(3) + b"old" + number(len(file)) + file + number(0)
    model = restore(state + b"".join(map(number, options)))
    assert (model.name, model.engine, model.run({"x": [2]})["y"]) == ("old", "ort", -2)


def test_the_second_format_holds_the_precision():
    file = small.proto("(float[1] x) => (float[1] y) { y = Neg(x) }").SerializeToString()
    exact, fast = (inloop.Model(file, precision=precision).__getstate__() for precision in ("exact", "fast"))
    assert exact.startswith(b"inloop model\n\x02") and exact[:-8] == fast[:-8]
    assert (exact[-8:], fast[-8:]) == (bytes(8), b"\x01" + bytes(7))
    assert restore(fast).__getstate__() == fast
    # The first format is the same without that field.
    assert restore(exact.replace(b"model\n\x02", b"model\n\x01", 1)[:-8]).__getstate__() == exact


def test_a_damaged_or_newer_pickle_is_an_error():
    state = small.number(2).__getstate__()
    for length in range(len(state)):
        with pytest.raises(inloop.Error):
            restore(state[:length])
    with pytest.raises(inloop.Error, match="format version 99.*upgrade"):
        restore(state.replace(b"model\n\x02", b"model\n\x63", 1))


def test_importing_needs_neither_root_nor_awkward():
    code = "import sys, inloop; inloop.rdf.define; print(sorted({'ROOT', 'awkward', 'onnx'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_stubs_are_those_of_the_module():
    stubs = runpy.run_path(str(Path(__file__).parents[3] / "python" / "stubs.py"))
    assert stubs["generate"]() == (resources.files(inloop) / "_core.pyi").read_text(), "run python -P python/stubs.py"


def test_metadata_is_a_dictionary_of_any_bytes(either_engine):
    model = small.proto("(float[1] x) => (float[1] y) { y = Neg(x) }")
    assert inloop.Model(model.SerializeToString(), either_engine).metadata == {}
    for key, value in {"cut": "p\u209c > 30", "empty": "", "key??": "zero\0??"}.items():
        model.metadata_props.add(key=key, value=value)
    loaded = inloop.Model(model.SerializeToString().replace(b"??", b"\xff\xe9"), either_engine)
    expected = {"cut": "p\u209c > 30", "empty": "", "key\udcff\udce9": "zero\0\udcff\udce9"}
    loaded.metadata.clear()
    assert loaded.metadata == expected
    assert pickle.loads(pickle.dumps(loaded)).metadata == expected
