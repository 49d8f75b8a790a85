"""<inloop/rdf.hpp> under ROOT's interpreter. The examples have it compiled."""

import os
import subprocess
import sys
from pathlib import Path

import inloop
import small_models as small

MACRO = r"""
#include <inloop/rdf.hpp>

void macro() {
  using namespace inloop::rdf;
  ROOT::EnableImplicitMT(2);
  auto df = ROOT::RDataFrame(100).Define("s", "2.0").Define("a", "ROOT::RVecI{1, 3}").Filter("s > 0");
  const inloop::Model pair("pair.onnx"), set("set.onnx");
  const std::vector<std::string> names{"s", "a"};

  auto scored = define(df, "event", pair, {"s", "s"});
  scored = define(scored, std::string("objects"), pair, names);
  scored = define(scored, Output("row").index(0), pair, {"a"});
  scored = define(scored, {Output("last", "y").index(1), Output("absent", "z")}, set,
                  {Input("x", {"s", "a"}).pad_to(3, 5), Input::mask("m", "x", true)}, Per::event);
  for (const char* name : {"event", "objects", "row", "last", "absent"}) std::cout << *scored.Sum(name) / 100 << '\n';

  try {
    define(df, "y", pair, {"s", "typo"});
  } catch (const inloop::Error& error) {
    std::cout << error.what() << '\n';
  }
  auto total = define(df.Define("b", "ROOT::RVecF{1}"), "y", pair, {"a", "b"}).Sum("y");
  try {
    *total;
  } catch (const inloop::Error& error) {
    std::cout << error.what() << '\n';
  }
}
"""


def run(command, folder):
    """With the headers and the library of this build on ROOT's search paths."""
    package, checkout = Path(inloop._core.__file__).parent, Path(__file__).resolve().parents[3]
    paths = {"ROOT_INCLUDE_PATH": str(checkout / "include"), "LD_LIBRARY_PATH": str(package.parents[1] / "lib")}
    return subprocess.check_output(command, cwd=folder, env=os.environ | paths, text=True)


def test_a_macro_defines_columns(root, tmp_path):
    pair = small.proto("(float[1, 2] x) => (float[1, 1] y) { y = MatMul(x, w) }", w=small.digits(2))
    graph = "(float[b, n, 2] x, bool[b, n] m) => (float[b, n, 2] y, float[b, n] z) { y = Neg(x)\n z = Cast<to = 1>(m) }"
    (tmp_path / "pair.onnx").write_bytes(pair.SerializeToString())
    (tmp_path / "set.onnx").write_bytes(small.proto(graph).SerializeToString())
    (tmp_path / "macro.C").write_text(MACRO)
    *sums, booking, loop = run(["root", "-b", "-l", "-q", "macro.C"], tmp_path).splitlines()
    assert sums[-5:] == ["22", "44", "13", "-9", "1"]
    assert booking == 'pair.onnx: the frame has no column "typo"'
    assert loop.startswith('pair.onnx: the collections "a" and "b" must have one length, but have 2 and 1')


def test_the_headers_bring_in_no_heavy_library(root, tmp_path):
    """That is what keeps them quick for cling to parse; bench/rdf_bench.py has the time."""
    code = """
import ROOT
assert ROOT.gInterpreter.Declare("#include <inloop/model.hpp>\\n#include <inloop/rdf.hpp>")
assert ROOT.gInterpreter.Declare('''
#if defined(ORT_API_VERSION) || defined(EIGEN_WORLD_VERSION) || defined(TBB_VERSION_MAJOR) || defined(HWY_MAJOR)
#error a heavy header was included
#endif
''')
print(ROOT.inloop.Model.__name__)
"""
    assert run([sys.executable, "-c", code], tmp_path) == "Model\n"
