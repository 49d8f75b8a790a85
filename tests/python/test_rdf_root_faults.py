"""ROOT's own faults in a frame are errors when booking, or are avoided."""

import pytest

import inloop
import small_models as small
from frames import values
from inloop.rdf import define

FILES = r"""
template <class T> void write_one(const std::string& path, T x) {
  TFile file(path.c_str(), "recreate");
  TTree tree("t", "");
  if (x != 0) tree.Branch("x", &x);
  if (x != 0) tree.Fill();
  tree.Write();
}
void write_faulty_files(const std::string& folder) {
  write_one(folder + "/float.root", 1.5f);
  write_one(folder + "/double.root", 2.5);
  write_one(folder + "/int.root", 3);
  write_one(folder + "/unsigned.root", 4u);
  write_one(folder + "/empty.root", 0);
  TFile file((folder + "/leaves.root").c_str(), "recreate");
  TTree tree("t", "");
  unsigned char n = 2;
  float x[] = {6, 3};
  ULong64_t hit[] = {4, 5, 6};
  tree.Branch("n", &n, "n/b");
  tree.Branch("counted", x, "counted[n]/F");
  tree.Branch("pair", x, "pair[2]/F");
  tree.Branch("a", x, "a/F");
  tree.Branch("b", x + 1, "b/F");
  tree.Branch("hit", hit, "time[2]/l:id/l");
  tree.Fill();
  tree.Write();
}
"""


@pytest.fixture(scope="module")
def chain(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    assert root.gInterpreter.Declare(FILES)
    root.write_faulty_files(str(folder))
    return lambda *names: root.RDataFrame("t", [str(folder / f"{name}.root") for name in names])


def scores(df, column="x"):
    return values(define(df, "y", small.echo("float[n, 1]"), [column]), "y")


def test_files_that_differ_in_a_type(chain):
    with pytest.raises(inloop.Error, match=r'"x" is Float_t, but Double_t in ".*double.root"'):
        scores(chain("float", "float", "double"))
    with pytest.raises(inloop.Error, match=r'"z" is Float_t, but Int_t'):
        scores(chain("float", "int").Alias("z", "x"), "2 * z")
    assert scores(chain("int", "unsigned")) == [3, 4]


def test_a_file_with_no_branches(chain):
    with pytest.raises(inloop.Error, match=r'empty.root" has no branches'):
        scores(chain("float", "empty", "float"))
    assert scores(chain("empty", "float", "float", "empty")) == [1.5, 1.5]


def test_threads_pass_over_a_file_with_no_branches(threaded_root, chain):
    assert scores(chain("float", "empty", "float")) == [1.5, 1.5]


def test_an_array_counted_in_8_bits(chain):
    with pytest.raises(inloop.Error, match='"counted" is counted in 8 bits'):
        scores(chain("leaves"), "counted")


@pytest.mark.parametrize(("text", "expected"), [("pair[1]", 3), ("a/b", 2), ("hit.id", 6), ("hit.time", [4, 5])])
def test_a_formula_is_not_taken_for_a_leaf(chain, text, expected):
    assert scores(chain("leaves"), text) == [expected]


def test_a_column_of_the_sample_beside_a_varied_one(root, chain):
    df = chain("float", "float").DefinePerSample("w", "2.f").Vary("x", "ROOT::RVecF{x * 2}", ["up"])
    totals = root.RDF.Experimental.VariationsFor(define(df, "y", small.number(2), ["x", "w"]).Sum("y"))
    assert (totals["nominal"], totals["x:up"]) == (34, 64)
