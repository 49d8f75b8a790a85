"""Usage, inspect, verify, bench and doctor."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from command import as_json, inloop, needs_command, refusal, save
from small_models import dense, proto

pytestmark = needs_command

RAGGED = """(float[batch, n, 4] x, bool[batch, n] keep) => (float[batch, 4] y) {
    weight = Cast<to = 1>(keep)
    column = Unsqueeze(weight, two)
    kept = Mul(x, column)
    y = ReduceSum<keepdims = 0>(kept, one)
}"""
ORT_ONLY = "(float[1, 2, 2] x) => (float[1] y) { y = Det(x) }"


@pytest.fixture
def ragged(tmp_path):
    return save(tmp_path, RAGGED, one=[1], two=[2])


@pytest.mark.parametrize("command", ["inspect", "run", "verify", "bench", "apply", "doctor"])
def test_help_has_an_example_and_json(command):
    words = inloop(command, "--help").stdout
    assert "--json" in words and f"inloop {command} " in words.partition("Example:")[2]


@pytest.mark.parametrize("arguments", [[], ["frobnicate"], ["inspect"], ["doctor", "--nope"], ["inspect", "absent"]])
def test_bad_usage(arguments):
    refusal(*arguments)


@pytest.mark.parametrize("setting", ["n", "n=", "n=-1", "n=2x", "n=99999999999999999999"])
def test_bad_dimension(ragged, setting):
    assert "n=20" in refusal("run", ragged, "--dim", setting)


@pytest.mark.parametrize("command", ["inspect", "run", "verify", "bench"])
def test_misspelt_dimension_lists_the_real_ones(ragged, command):
    assert '"batch", "n"' in refusal(command, ragged, "--dim", "m=3")


def test_a_failed_write_to_stdout_is_an_error():
    with open("/dev/full", "w") as full:
        assert subprocess.run(["inloop", "doctor"], stdout=full, stderr=subprocess.PIPE).returncode == 2


def test_inspect(ragged):
    found = as_json("inspect", "--dim", "n=20", ragged, "--plan")
    assert (found["engine"], found["size_bytes"]) == ("native", ragged.stat().st_size)
    assert [(i["name"], i["type"], i["shape"]) for i in found["inputs"]] == [
        ("x", "float32", ["batch", 20, 4]),
        ("keep", "bool", ["batch", 20]),
    ]
    assert {name for step in found["plan"] for name in step["inputs"]} == {"x", "keep"}
    assert "float32[batch, n, 4]" in inloop("inspect", ragged).stdout
    dot = inloop("inspect", ragged, "--dot").stdout
    assert dot.startswith("digraph") and "input0 -> step" in dot


def test_inspect_says_why_a_model_is_on_ort(tmp_path):
    found = as_json("inspect", save(tmp_path, ORT_ONLY))
    assert found["engine"] == "ort" and "Det" in found["engine_reason"]


def test_snippets_run_whatever_the_names(tmp_path):
    model = proto("(float[a, 2] x) => (float[a, 2] y) { y = Neg(x) }")
    name = 'x"); exit(3); // \\ \n \x1b[31m é'
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "a\nexit(4)\\"
    path = save(tmp_path, model, 'a "model".onnx')
    assert "\x1b" not in inloop("inspect", path).stdout
    found = as_json("inspect", path)
    assert found["inputs"][0]["name"] == name
    assert subprocess.check_output([sys.executable, "-c", found["snippets"]["python"]]).strip() == b"[[-1. -1.]]"
    (tmp_path / "main.cpp").write_text(found["snippets"]["cpp"])
    build = "c++ -std=c++17 main.cpp $(pkg-config --cflags --libs inloop) && ./a.out"
    subprocess.run(build, shell=True, cwd=tmp_path, check=True)


def test_verify_generated_and_given(ragged, tmp_path):
    found = as_json("verify", ragged, "--events", 30)
    assert found["agrees"] and found["events"] == 30
    assert found["outputs"][0]["name"] == "y" and found["outputs"][0]["worst"] <= found["outputs"][0]["tolerance"]
    np.savez(tmp_path / "in.npz", x=np.ones((1, 3, 4)), keep=np.ones((1, 3), bool))
    assert as_json("verify", ragged, tmp_path / "in.npz")["outputs"][0]["worst"] == 0


def test_verify_fails_where_the_engines_differ(tmp_path):
    """ONNX Runtime's ReduceMax drops a NaN that is not first, and the native one keeps it."""
    model = save(tmp_path, "(float[3] x) => (float y) { y = ReduceMax<keepdims = 0>(x) }")
    np.save(tmp_path / "x.npy", [1, np.nan, 2])
    found = as_json("verify", model, tmp_path / "x.npy", status=1)
    assert not found["agrees"] and found["outputs"][0]["worst"] == "inf"


def test_verify_needs_the_native_engine(tmp_path):
    assert "Det" in refusal("verify", save(tmp_path, ORT_ONLY))


@pytest.mark.parametrize("command", [["run"], ["verify"], ["bench", "--seconds", "0"], ["run", "--engine", "ort"]])
@pytest.mark.parametrize(
    "graph",
    [
        "(int64[n] a, int64[n] b) => (int64[n] y) { y = Div(a, b) }",
        "(int32[4] a, float[4] b) => (int32[4] y) { c = Cast<to = 6>(b) y = Mod(a, c) }",
        "(float[1, 3] a, int64[n] i) => (float[n, 3] y) { y = Gather(a, i) }",
        "(float[1, n] a) => (float[1, 30] y, int64[1, 30] i) { k = Constant<value_ints = [30]>() y, i = TopK(a, k) }",
        "(float[b, n] a, float[c, m] d) => (float[b, n] y) { y = Add(a, d) }",
        "(float[50] a) => (float[50] y) { y = Log(a) }",
    ],
)
def test_generated_inputs_suit_a_choosy_operator(tmp_path, command, graph):
    assert "nan" not in inloop(*command, save(tmp_path, graph), "--json").stdout


@pytest.mark.parametrize("command", [["run"], ["verify"], ["bench"], ["run", "--engine", "ort"]])
def test_a_model_that_rejects_every_input_is_an_error(tmp_path, command):
    model = save(tmp_path, "(int64[2] a) => (int64[2] y) { zero = Sub(a, a) y = Div(a, zero) }")
    assert "zero" in refusal(*command, model)


def test_every_shared_model_runs_on_generated_inputs(shared):
    for path in sorted((shared / "models").glob("*.onnx")):
        if as_json("run", path)["engine"] == "native":
            assert as_json("verify", path, "--events", 3)["agrees"], path.name


def test_bench(tmp_path, ragged):
    found = as_json("bench", save(tmp_path, dense(4, 1), "dense.onnx"), "--seconds", 0.05, "--profile")
    assert list(found["engines"]) == ["native", "ort"]
    assert all(0 < times["best_seconds"] <= times["median_seconds"] for times in found["engines"].values())
    assert found["profile"] and all(step["description"] for step in found["profile"])
    assert as_json("bench", ragged, "--seconds", 0, "--dim", "n=20")["inputs"] == ["x [1, 20, 4]", "keep [1, 20]"]
    done = inloop("bench", save(tmp_path, ORT_ONLY), "--seconds", 0, "--json")
    assert list(json.loads(done.stdout)["engines"]) == ["ort"] and "Det" in done.stderr


def test_doctor_names_the_library_in_use(tmp_path):
    found = as_json("doctor")
    assert found["instruction_set"] == found["instruction_sets"][-1]
    assert "CPUExecutionProvider" in found["onnxruntime"]["providers"]
    copy = shutil.copy(found["onnxruntime"]["path"], tmp_path / "libonnxruntime.so")
    assert as_json("doctor", env=os.environ | {"INLOOP_ORT_LIBRARY": str(copy)})["onnxruntime"]["path"] == str(copy)
    broken = as_json("doctor", status=1, env=os.environ | {"INLOOP_ORT_LIBRARY": str(tmp_path / "absent.so")})
    assert "absent.so" in broken["onnxruntime"]["error"]


def test_only_apply_starts_root(ragged):
    assert "libCore" not in inloop("inspect", ragged, env=os.environ | {"LD_DEBUG": "files"}).stderr
