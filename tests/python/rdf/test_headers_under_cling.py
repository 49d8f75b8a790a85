"""Each public header, alone, loads the library into ROOT's interpreter."""

import subprocess

import pytest
from conftest import CHECKOUT

import inloop
import small_models as small

INCLUDE = CHECKOUT / "include"
# These two declare no function of the library.
HEADERS = sorted({path.name for path in INCLUDE.glob("inloop/*.hpp")} - {"options.hpp", "plan.hpp"})


def interpret(folder, header, body):
    (folder / "macro.C").write_text(f"#include <inloop/{header}>\nvoid macro() {{ {body} }}")
    command = ["root.exe", "-l", "-b", "-q", "-n", "macro.C"]
    return subprocess.check_output(command, cwd=folder, text=True, stderr=subprocess.STDOUT).split()[-1]


def test_the_model_header_scores(root, tmp_path):
    (tmp_path / "m.onnx").write_bytes(small.proto("(float[1] x) => (float[1] y) { y = Neg(x) }").SerializeToString())
    body = 'float x = 2, y; inloop::Model("m.onnx")(std::tie(x), std::tie(y)); printf("%g", y);'
    assert interpret(tmp_path, "model.hpp", body) == "-2"


@pytest.mark.deep
@pytest.mark.parametrize("header", HEADERS)
def test_any_header_loads_the_library(root, tmp_path, header):
    body = 'printf("%d", TString(gSystem->GetLibraries()).Contains("libinloop"));'
    assert interpret(tmp_path, header, body) == "1"


def test_load_lets_cpp_take_a_python_model(root):
    inloop.rdf.load()
    assert root.gInterpreter.Declare(
        "std::size_t count_inputs(const inloop::Model& m) { return m.inputs()[0].shape[1].length; }"
    )
    assert root.count_inputs(small.number(3)) == 3
