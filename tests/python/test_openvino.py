"""The OpenVINO provider, in Intel's own build of ONNX Runtime, which ./dev test installs.

A process holds one ONNX Runtime, so the checks are made by running this file as a program.
"""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import inloop

EXTRAS = Path(__file__).resolve().parents[2] / "build/extras"
HEADER = '<ir_version: 9, opset_import: ["" : 18]>'


def load(graph, provider, weights=None, **options):
    model = onnx.parser.parse_model(HEADER + graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, name) for name, w in (weights or {}).items())
    return inloop.Model(model.SerializeToString(), providers=[provider], **options)


def check_new_contents_and_shapes(provider):
    """One thread's calls all use one context, and so one buffer."""
    only_openvino = {"session.disable_cpu_ep_fallback": "1"}
    model = load("g (float[r, c] x) => (float[c, r] y) { y = Transpose(x) }", provider, config=only_openvino)
    for event, shape in enumerate([(2, 3), (2, 3), (3, 2), (1, 2), (2, 3), (6, 1)]):
        x = np.arange(event, event + np.prod(shape), dtype=np.float32).reshape(shape)
        np.testing.assert_array_equal(model.run({"x": x})["y"], x.T, strict=True)


def check_float32_arithmetic(provider):
    """bfloat16 would be off by about 1e-2."""
    x, w = np.random.default_rng(0).normal(size=(2, 64, 64)).astype(np.float32)
    model = load(
        "g (float[64, 64] x) => (float[64, 64] y) { y = MatMul(x, w) }", provider, {"w": w}, profile_prefix="p"
    )
    np.testing.assert_allclose(model.run({"x": x})["y"], x.astype(np.float64) @ w, atol=1e-4)
    del model
    (profile,) = Path().glob("p_*.json")
    events = json.loads(profile.read_text())
    profile.unlink()
    assert {event["args"]["provider"] for event in events if event["cat"] == "Node"} == {"OpenVINOExecutionProvider"}


def check_mistakes():
    neg = "g (float[n] x) => (float[n] y) { y = Neg(x) }"
    with pytest.raises(inloop.Error, match="OpenVINOExecutionProvider"):
        load(neg, "OpenVIN")
    for device in ["Abacus", "cpu"]:
        with pytest.raises(inloop.Error, match=f"{device}.*CPU, GPU"):
            load(neg, ("OpenVINO", {"device_type": device}))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Intel builds for x86-64 only")
def test_openvino(tmp_path):
    (library,) = EXTRAS.glob("python/onnxruntime/capi/libonnxruntime.so.*")
    environment = os.environ | {"INLOOP_ORT_LIBRARY": str(library)}
    subprocess.run([sys.executable, __file__], env=environment, cwd=tmp_path, check=True)


if __name__ == "__main__":
    check_new_contents_and_shapes(("OpenVINO", {"device_type": "CPU"}))
    check_float32_arithmetic("OpenVINOExecutionProvider")
    check_float32_arithmetic(("OpenVINO", {"load_config": '{"CPU": {"NUM_STREAMS": "1"}}'}))
    check_mistakes()
