"""ROOT's own faults in a frame are errors, or are avoided."""

import numpy as np
import pytest
import uproot

import inloop
import small_models as small
from file_server import serving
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


@pytest.fixture(params=["one thread", "threads"])
def any_root(request):
    return request.getfixturevalue("threaded_root" if request.param == "threads" else "root")


# In some cases ROOT notices first, and has then printed the branch and its types.
BY_ROOT = "|TTreeReader status code is: 6"


def test_files_that_differ_in_a_type(any_root, chain):
    refused, by_root = any_root.std.runtime_error, BY_ROOT * any_root.IsImplicitMTEnabled()
    with pytest.raises(refused, match=r'"x" is Float_t, but Double_t in ".*double.root"' + by_root):
        scores(chain(*["float"] * 70, "double", *["float"] * 70))
    with pytest.raises(refused, match='"x" is Float_t, but Int_t' + by_root):
        scores(chain("float", "int").Alias("z", "x"), "2 * z")
    with pytest.raises(refused, match='"x" is Int_t, but UInt_t' + by_root):
        scores(chain("int", "unsigned"))


@pytest.fixture
def mixed(tmp_path):
    """Two files, in which x differs and w does not."""
    for name, kind in [("a", "f4"), ("b", "f8")]:
        with uproot.recreate(tmp_path / f"{name}.root") as file:
            file.mktree("t", {"x": np.ones(2, kind), "w": np.full(2, 3, "f4")})
    return [str(tmp_path / "a.root"), str(tmp_path / "b.root")]


@pytest.mark.parametrize(
    "steps",
    [
        lambda df: df.Define("u", "2 * x").Alias("v", "u").Define("z", "v + w"),
        lambda df: df.Redefine("x", "x + 1").Define("z", "x"),
        lambda df: df.Vary("w", "ROOT::RVecF{w + x}", ["up"]).Define("z", "w"),
        lambda df: define(df, "z", small.echo("float[n, 1]"), ["x"]),
    ],
    ids=["Define", "Redefine", "Vary", "define"],
)
def test_a_branch_behind_other_columns(root, mixed, steps):
    with pytest.raises(root.std.runtime_error, match='"x" is Float_t, but Double_t'):
        scores(steps(root.RDataFrame("t", mixed)), "z")


def test_a_branch_that_is_not_read_may_differ(root, mixed):
    df = root.RDataFrame("t", mixed).Define("unused", "x")
    refused = define(df, "y", small.echo("float[n, 1]"), ["x"])
    assert scores(df.Redefine("x", "w + 1").Define("z", "2 * x"), "z") == [8] * 4
    assert refused.GetColumnNames().size() == df.GetColumnNames().size() + 1


@pytest.mark.parametrize("spelling", ["file://{}", "$FOLDER/{name}", "{}?filetype=root"])
def test_files_that_are_not_named_by_a_path(root, mixed, tmp_path, monkeypatch, spelling):
    monkeypatch.setenv("FOLDER", str(tmp_path))
    names = [spelling.format(path, name=path.rpartition("/")[2]) for path in mixed]
    assert scores(root.RDataFrame("t", names), "w") == [3] * 4
    with pytest.raises(root.std.runtime_error, match='"x" is Float_t, but Double_t'):
        scores(root.RDataFrame("t", names))


def test_remote_files(root, mixed, tmp_path):
    with serving(tmp_path) as url:
        names = [f"{url}/a.root", f"{url}/b.root"]
        assert scores(root.RDataFrame("t", names), "w") == [3] * 4
        with pytest.raises(root.std.runtime_error, match='"x" is Float_t, but Double_t in "http'):
            scores(root.RDataFrame("t", names))


def test_rntuples_that_differ_in_a_type(root, tmp_path):
    for name, x in [
        ("a", np.uint32([1])),
        ("b", np.int32([-1])),
        ("c", np.float32([1])),
        ("d", np.float64([2.5])),
    ]:
        with uproot.recreate(tmp_path / f"{name}.root") as file:
            file.mkrntuple("t", {"x": x})
    integers, reals = ([str(tmp_path / f"{name}.root") for name in names] for names in ("ab", "cd"))
    with pytest.raises(root.std.runtime_error, match="out of range"):
        scores(root.RDataFrame("t", integers))
    assert scores(root.RDataFrame("t", reals)) == [1, 2.5]


def test_a_friend_whose_files_differ(any_root, mixed):
    events, friend = any_root.TChain("t"), any_root.TChain("t")
    for path in mixed:
        events.Add(mixed[0])
        friend.Add(path)
    events.AddFriend(friend, "other")
    assert scores(any_root.RDataFrame(events), "x + other.w") == [4] * 4
    with pytest.raises(any_root.std.runtime_error, match='"other.x" is Float_t, but Double_t' + BY_ROOT):
        scores(any_root.RDataFrame(events), "other.x")


def test_a_counter_may_differ_in_its_sign(root, tmp_path):
    for name, kind in [("old", "i"), ("new", "I")]:
        count, pt = np.array([2], "i4"), np.array([1, 2], "f4")
        with root.TFile(str(tmp_path / f"{name}.root"), "recreate") as file:
            tree = root.TTree("t", "")
            tree.Branch("nJet", count, f"nJet/{kind}")
            tree.Branch("Jet_pt", pt, "Jet_pt[nJet]/F")
            tree.Fill()
            file.Write()
    df = root.RDataFrame("t", [str(tmp_path / "old.root"), str(tmp_path / "new.root")])
    assert scores(df, "Jet_pt * nJet") == [[2, 4], [2, 4]]


def test_a_fold_from_the_entrys_number(root, chain):
    folds = [small.load(f"(float[n, 1] x) => (float[n, 1] y) {{ y = {op}(x) }}") for op in ("Abs", "Neg")]

    def booked(fold):
        df = chain("float", "float").Alias("entry", "rdfentry_").Define("half", "rdfentry_ % 2")
        return define(df, "y", folds, ["x"], fold=fold)

    assert values(booked("half"), "y") == [1.5, -1.5]
    root.EnableImplicitMT(2)
    try:
        for fold in ("rdfentry_ % 2", "entry % 2", "half"):
            with pytest.raises(inloop.Error, match="rdfentry_ is not the entry's number with threads"):
                booked(fold)
        assert sorted(values(define(root.RDataFrame(3), "y", folds, ["rdfentry_"], fold="rdfentry_ % 2"), "y")) == [
            -1,
            0,
            2,
        ]
    finally:
        root.DisableImplicitMT()


def test_a_file_with_no_branches(root, chain):
    with pytest.raises(root.std.runtime_error, match=r'empty.root" has no branches'):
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
