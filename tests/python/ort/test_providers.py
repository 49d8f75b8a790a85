"""Real execution providers. ./dev test installs Intel's build of ONNX Runtime, for OpenVINO. CUDA is tested where
INLOOP_TEST_CUDA names the libonnxruntime.so of a build for it.

A process holds one ONNX Runtime, so the checks are made by running this file as a program.
"""

import json
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

import inloop

EXTRAS = Path(__file__).resolve().parents[3] / "build/extras"
HEADER = '<ir_version: 9, opset_import: ["" : 18]>'
NEG = "g (float[n] x) => (float[n] y) { y = Neg(x) }"


def load(graph, provider, weights=None, **options):
    model = onnx.parser.parse_model(HEADER + graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, name) for name, w in (weights or {}).items())
    return inloop.Model(model.SerializeToString(), providers=[provider], **options)


def check_new_contents_and_shapes(provider):
    """One thread's calls all use one context, and so one buffer."""
    no_fallback = {"session.disable_cpu_ep_fallback": "1"}
    model = load("g (float[r, c] x) => (float[c, r] y) { y = Transpose(x) }", provider, config=no_fallback)
    for event, shape in enumerate([(2, 3), (2, 3), (3, 2), (1, 2), (2, 3), (6, 1)]):
        x = np.arange(event, event + np.prod(shape), dtype=np.float32).reshape(shape)
        np.testing.assert_array_equal(model.run({"x": x})["y"], x.T, strict=True)


def check_float32_arithmetic(provider, name):
    """bfloat16 or TF32 would be off by about 1e-2."""
    x, w = np.random.default_rng(0).normal(size=(2, 64, 64)).astype(np.float32)
    model = load(
        "g (float[64, 64] x) => (float[64, 64] y) { y = MatMul(x, w) }", provider, {"w": w}, profile_prefix="p"
    )
    np.testing.assert_allclose(model.run({"x": x})["y"], x.astype(np.float64) @ w, atol=1e-4)
    del model
    (profile,) = Path().glob("p_*.json")
    events = json.loads(profile.read_text())
    profile.unlink()
    assert {event["args"]["provider"] for event in events if event["cat"] == "Node"} == {f"{name}ExecutionProvider"}


def check_threads_rows_and_state(provider):
    model = load("g (float[n, 2] x, float[n, 2] sum) => (float[n, 2] next) { next = Add(x, sum) }", provider)
    x = np.arange(2000, dtype=np.float32).reshape(-1, 2)
    np.testing.assert_array_equal(model.run_rows({"x": x, "sum": x}, threads=4)["next"], 2 * x)

    def running_sums(start):
        stream = model.context()
        stream.feed_back("next", "sum")
        first = stream.run({"x": x[:1], "sum": x[start : start + 1]})["next"]
        return np.concatenate([first, *(stream.run({"x": row[None]})["next"] for row in x[1:])])

    with ThreadPoolExecutor(4) as pool:
        for start, sums in enumerate(pool.map(running_sums, range(8))):
            np.testing.assert_array_equal(sums, x.cumsum(0) + x[start])


def check_an_event_without_objects(provider):
    model = load("g (float[2, n] a, float[n, 2] b) => (float[2, 2] y) { y = MatMul(a, b) }", provider)
    for n in (3, 0, 1, 0):
        a = np.ones((2, n), np.float32)
        np.testing.assert_array_equal(model.run({"a": a, "b": a.T})["y"], np.full((2, 2), n))


def check_openvino():
    check_new_contents_and_shapes(("OpenVINO", {"device_type": "CPU"}))
    check_float32_arithmetic("OpenVINOExecutionProvider", "OpenVINO")
    check_float32_arithmetic(("OpenVINO", {"load_config": '{"CPU": {"NUM_STREAMS": "1"}}'}), "OpenVINO")
    with pytest.raises(inloop.Error, match="OpenVINOExecutionProvider"):
        load(NEG, "OpenVIN")
    for device in ["Abacus", "cpu"]:
        with pytest.raises(inloop.Error, match=f"{device}.*CPU, GPU"):
            load(NEG, ("OpenVINO", {"device_type": device}))


def check_cuda():
    check_new_contents_and_shapes(("CUDA", {"device_id": 0}))
    check_float32_arithmetic("CUDAExecutionProvider", "CUDA")
    check_threads_rows_and_state("CUDA")
    check_an_event_without_objects("CUDA")
    for option, value in [("device_id", 99), ("no_such_option", 1), ("enable_cuda_graph", 1)]:
        with pytest.raises(inloop.Error, match=option):
            load(NEG, ("CUDA", {option: value}))


def run_with(library, provider, folder):
    environment = os.environ | {"INLOOP_ORT_LIBRARY": str(library)}
    subprocess.run([sys.executable, __file__, provider], env=environment, cwd=folder, check=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Intel builds for x86-64 only")
def test_openvino(tmp_path):
    (library,) = EXTRAS.glob("python/onnxruntime/capi/libonnxruntime.so.*")
    run_with(library, "openvino", tmp_path)


@pytest.mark.skipif("INLOOP_TEST_CUDA" not in os.environ, reason="needs a GPU")
def test_cuda(tmp_path):
    run_with(os.environ["INLOOP_TEST_CUDA"], "cuda", tmp_path)


if __name__ == "__main__":
    {"openvino": check_openvino, "cuda": check_cuda}[sys.argv[1]]()
