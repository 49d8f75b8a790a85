"""The drop-in for narf under cling, and its example."""

import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from conftest import CHECKOUT

BUILD = CHECKOUT / "build"

UNDER_CLING = r"""
import sys
import ROOT

ROOT.gInterpreter.AddIncludePath(sys.argv[1])
assert ROOT.gInterpreter.Declare('''
#include "onnxutils.hpp"

double mean_weight(const std::string& path) {
  const narf::onnx_helper helper(path, {{1, 3}, {1, 6}, {1, 2, 3}, {1, 2, 3}}, {{1, 2}}, 2);
  const auto weight = [&](ULong64_t entry) {
    Eigen::TensorFixedSize<double, Eigen::Sizes<1, 3>> y;
    Eigen::TensorFixedSize<float, Eigen::Sizes<1, 2, 3>> u;
    const ROOT::RVec<bool> c = {true, false, true, true, false, true};
    ROOT::RVecD d;
    y.setConstant(entry % 4);
    u.setValues({{{0.1f, 0.2f, 0.3f}, {0.4f, 0.5f, 0.6f}}});
    helper(std::tie(y, c, u, u), std::tie(d));
    return d[1];
  };
  return *ROOT::RDataFrame(4000).Define("weight", weight, {"rdfentry_"}).Mean<double>("weight");
}
''')
ROOT.EnableImplicitMT(4)
print(ROOT.mean_weight(sys.argv[2]))
"""


# As WRemnants calls it: scalars and tensors of float64, in the signature's order, from a copy that a column holds.
TFLITE_UNDER_CLING = r"""
import sys
import ROOT

assert ROOT.gInterpreter.Declare('''
#include <inloop/narf/tfliteutils.hpp>

double mean_weight(const std::string& path, double pt, double eta) {
  const auto helper = std::make_shared<narf::tflite_helper>(path, "serving_default", 2);
  const auto weight = [=] {
    Eigen::TensorFixedSize<double, Eigen::Sizes<>> pt_tensor, eta_tensor;
    Eigen::TensorFixedSize<double, Eigen::Sizes<1>> result;
    pt_tensor(0) = pt;
    eta_tensor(0) = eta;
    const auto inputs = std::tie(eta_tensor, pt_tensor);
    auto outputs = std::tie(result);
    (*helper)(inputs, outputs);
    return result(0);
  };
  try {
    Eigen::TensorFixedSize<double, Eigen::Sizes<2>> pair;
    (*helper)(std::tie(pair, pair), std::tie(pair));
    return 0;
  } catch (const inloop::Error&) {
    return *ROOT::RDataFrame(4000).Define("weight", weight, {}).Mean<double>("weight");
  }
}
''')
ROOT.EnableImplicitMT(4)
print(ROOT.mean_weight(sys.argv[1], *map(float, sys.argv[2:])))
"""


def test_the_helper_for_tflite_under_cling(root):
    path = CHECKOUT / "tests/python/formats/networks/function_float64.tflite.gz"
    arrays = np.load(f"{path}.npz")
    given = [str(arrays[f"in/{name}"][0]) for name in ("pt", "eta")]
    mean = float(subprocess.check_output([sys.executable, "-c", TFLITE_UNDER_CLING, path, *given], text=True))
    assert mean == pytest.approx(arrays["out/weight"][0], rel=1e-10) and mean != 0


MUON_RESPONSE = r"""
import sys
import ROOT

ROOT.gInterpreter.AddIncludePath(sys.argv[1])
assert ROOT.gInterpreter.Declare('''
#include "tfliteutils.hpp"

double response(const std::string& path, const std::vector<double>& muon) {
  static narf::tflite_helper helper(path, "serving_default", ROOT::GetThreadPoolSize());
  Eigen::TensorFixedSize<double, Eigen::Sizes<>> x[4], y;
  for (int i = 0; i < 4; ++i) x[i](0) = muon[i];
  const auto inputs = std::tie(x[0], x[1], x[2], x[3]);
  auto outputs = std::tie(y);
  helper(inputs, outputs);
  return y(0);
}
''')
for line in sys.stdin:
    print(ROOT.response(sys.argv[2], list(map(float, line.split()))))
"""


def test_the_real_muon_response_under_cling(root, shared):
    path = shared / "networks" / "tflite_wremnants_muon_response.tflite"
    arrays = np.load(f"{path}.npz")
    muons = "\n".join(
        " ".join(map(str, muon)) for muon in zip(*(arrays[f"in/input_0000{i}"] for i in range(4)), strict=True)
    )
    command = [sys.executable, "-c", MUON_RESPONSE, CHECKOUT / "include/inloop/narf", path]
    printed = subprocess.check_output(command, input=muons, text=True)
    np.testing.assert_allclose(np.float64(printed.split()), arrays["out/output_00000"], rtol=1e-9, atol=1e-9)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    path = tmp_path_factory.mktemp("reweight") / "reweight.onnx"
    subprocess.run([sys.executable, CHECKOUT / "examples/reweight/make_model.py", path], check=True)
    return path


def log_weights(model, y, c, u, sigma):
    inputs = {"y_raw": y, "c_raw": c, "u": [u] * len(y), "sigma": [sigma] * len(y)}
    return onnxruntime.InferenceSession(model).run(None, {k: np.float32(v) for k, v in inputs.items()})[0]


@pytest.mark.parametrize("real", [False, True])
def test_the_example_gives_onnxruntimes_weights(request, stand_in, real):
    model = request.getfixturevalue("shared") / "models/reweight.onnx" if real else stand_in
    printed = subprocess.check_output([BUILD / "examples/reweight/reweight", model], text=True)
    u, sigma = np.zeros((2, 74, 3))
    for i in range(74):
        (sigma if i % 2 else u)[i, i % 3] = 0.01 * i
    muons = [(41, 1, 0.3, 1.2), (37, -1, -1.9, -2.0)]
    c = [[np.log(pt), charge, eta, np.sin(phi), np.cos(phi), 0] for pt, charge, eta, phi in muons]
    expected = np.exp(log_weights(model, [[0.4, -0.1, 0.2], [-0.7, 0.3, 0.1]], c, u, sigma).sum(0))
    np.testing.assert_allclose([float(line.split()[-1]) for line in printed.splitlines()], expected, rtol=1e-4)


def test_cling_finds_the_library_from_an_installed_header(root, stand_in, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True, stdout=subprocess.DEVNULL)
    bare = {key: value for key, value in os.environ.items() if key not in ("LD_LIBRARY_PATH", "ROOT_INCLUDE_PATH")}
    command = [sys.executable, "-c", UNDER_CLING, tmp_path / "include/inloop/narf", stand_in]
    mean = float(subprocess.check_output(command, env=bare, text=True))
    u = [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]
    expected = log_weights(stand_in, [[y] * 3 for y in range(4)], [[1, 0, 1, 1, 0, 1]] * 4, u, u)[:, 1].mean()
    assert mean == pytest.approx(expected, abs=1e-6)
