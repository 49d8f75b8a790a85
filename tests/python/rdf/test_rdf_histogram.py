"""inloop.rdf.histogram, against ROOT's own histogram of the same columns."""

import awkward as ak
import numpy as np
import pytest

import inloop
import small_models as small
from inloop import Columns, Combinations, Group, Output
from inloop.rdf import define, histogram

uproot = pytest.importorskip("uproot")
pytestmark = pytest.mark.xdist_group("histogram")

EVENTS = 5000
AXIS = (200, -0.5, 2.5)
MODEL = ("h", "", *AXIS)
JETS = ["Jet_pt", "x"]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Weights are quarters, so their sums are exact in any order."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("histogram") / "events.root"
    counts = rng.integers(0, 5, EVENTS)
    columns = {name: rng.normal(0, 10, EVENTS).astype("f4") for name in "xz"}
    columns |= {"event": np.arange(EVENTS), "w": rng.integers(1, 9, EVENTS) / 4}
    columns["Jet_pt"] = ak.unflatten(rng.normal(0, 10, counts.sum()).astype("f4"), counts)
    columns["Jet_w"] = ak.unflatten(rng.integers(1, 9, counts.sum()) / 4, counts)
    with uproot.recreate(path) as written:
        tree = written.mktree("tree", {name: ak.Array(values).type.content for name, values in columns.items()})
        for first in range(0, EVENTS, 1250):
            tree.extend({name: values[first : first + 1250] for name, values in columns.items()})
        written.mkrntuple("ntuple", columns)
    return str(path)


@pytest.fixture
def df(root, file):
    return root.RDataFrame("tree", file)


def network(outputs=1, features=2):
    return inloop.Model(small.dense(features, outputs).SerializeToString())


def contents(h):
    return [(h.GetBinContent(i), h.GetBinError(i)) for i in range(h.GetNcells())], h.GetEntries()


def is_in_blocks(root, result):
    return "inloop::rdf::histogram" in str(root.RDF.SaveGraph(result))


def assert_alike(root, make, columns="s", weight=None, in_blocks=True, model=MODEL):
    """Each has a frame of its own, so that neither finds the other's scores."""
    frame, own = make(), make()
    axes = [columns] if isinstance(columns, str) else columns
    expected = getattr(frame, f"Histo{len(axes)}D")(model, *axes, *[weight] * bool(weight))
    result = histogram(own, model, columns, weight)
    assert is_in_blocks(root, result) == in_blocks
    if not str(own.GetVariations().AsString()):
        assert contents(result.GetValue()) == contents(expected.GetValue())
        assert result.GetMean() == pytest.approx(expected.GetMean(), rel=1e-12) and result.GetEntries() > 100
        return
    got, wanted = (root.RDF.Experimental.VariationsFor(each) for each in (result, expected))
    assert sorted(map(str, got.GetKeys())) == sorted(map(str, wanted.GetKeys()))
    for key in wanted.GetKeys():
        assert contents(got[key]) == contents(wanted[key]), key


SET = "(float[b, n, 2] x) => (float[b, 1] y) { t = ReduceMean<keepdims = 0>(x, axis)\n y = MatMul(t, w) }"
REQUESTS = {
    "events": lambda df: define(df, "s", network(), ["x", "z"]),
    "objects": lambda df: define(df, "s", network(), JETS),
    "classes": lambda df: define(df, "s", network(3), JETS),
    "folds and cuts": lambda df: define(
        df, "s", [network(), small.number(2)], JETS, fold="event % 2", where="Jet_pt > -5"
    ),
    "formulas that could fail": lambda df: define(
        df, "s", network(), ["nJet > 0 ? Jet_pt[0] : 0", "log(x)"], otherwise=2, where="z > 0"
    ),
    "an ensemble's best": lambda df: define(
        df, "s", [network(), small.number(2)], JETS, combine="mean", best="y", output="abs(y) / 50"
    ),
    "several columns": lambda df: define(
        df, {"b": "y[0] > 0", "t": "max(y[0])", "s": Output(index=1)}, network(2), JETS
    ),
    "a padded set": lambda df: define(
        df, "s", small.load(SET, axis=[1], w=[[0.1], [0.1]]), Columns(JETS, sort_by="Jet_pt", pad_to=3, truncate_to=3)
    ),
}


@pytest.mark.parametrize("request_", REQUESTS.values(), ids=REQUESTS)
def test_the_bins_are_those_of_root(root, file, request_):
    def make():
        return request_(root.RDataFrame("tree", file).Define("nJet", "Jet_pt.size()")).Filter("event % 7 != 0")

    assert_alike(root, make, weight="w")


@pytest.mark.parametrize("source", ["tree", "ntuple"])
def test_threads_and_variations(threaded_root, file, source):
    def make():
        df = threaded_root.RDataFrame(source, file).Vary("w", "ROOT::RVecD{w * 2, w + 1}", 2)
        one_jet = """ROOT::RVec<ROOT::RVecF> all(3, Jet_pt);
            for (auto& v : all) if (!v.empty()) v[0] += &v - &all[0];
            return all;"""
        df = df.Vary("Jet_pt", one_jet, 3).Vary("z", "ROOT::RVecF{z - 1, z + 1}", 2)
        return define(df, "s", network(), JETS, where="z > -9").Filter("z < 9")

    assert_alike(threaded_root, make, weight="w")


def test_two_and_three_axes_with_the_scores_of_two_models(root, df):
    def make():
        return define(define(df, "t", network(), ["x", "z"]), "s", network(), JETS)

    assert_alike(root, make, ["s", "t"], "Jet_w", model=("h", "", 20, -1, 3, 30, -1, 3))
    assert_alike(root, make, ["x", "t", "s"], model=("h", "", 5, -9, 9, 10, -1, 3, 10, -1, 3))
    assert_alike(root, make, "Jet_pt", "s")


def test_histograms_of_several_frames_and_loops_share_their_scores(threaded_root, file):
    frames = [define(threaded_root.RDataFrame("tree", file), "s", network(), ["x", "z"]) for _ in range(2)]
    parts = [frame.Filter(cut) for frame in frames for cut in ("x > 0", "z > 5", "s > 1")]
    for _ in range(2):
        results, sums = [histogram(part, MODEL, "s", "w") for part in parts], frames[1].Sum("s")
        threaded_root.RDF.RunGraphs([*results, sums])
        for part, result in zip(parts, results, strict=True):
            assert contents(result.GetValue()) == contents(part.Histo1D(MODEL, "s", "w").GetValue())


def test_what_happens_to_a_column_later_counts_as_it_does_for_root(root, df):
    def scored():
        return define(df, "s", network(), ["x", "z"])

    assert_alike(
        root, lambda: scored().Redefine("x", "0.f").Vary("z", "ROOT::RVecF{0}", 1).Alias("other", "s"), "other"
    )
    assert_alike(root, lambda: scored().Redefine("s", "s / 2"), in_blocks=False)
    assert_alike(root, lambda: scored().Vary("s", "ROOT::RVecF{s / 2}", 1), in_blocks=False)
    assert_alike(root, lambda: scored().Range(10, 3000, 3))
    assert not [name for name in map(str, scored().GetColumnNames()) if "inloop" in name]


@pytest.mark.parametrize(
    "request_",
    [
        lambda df: define(df, "s", small.load(SET, axis=[1], w=[[0.1], [0.1]]), JETS),
        lambda df: define(df, "s", small.number(2, "ort"), JETS),
        lambda df: define(df, "s", network(), ["a.pt", "b.pt"], over=Combinations({"a b": "Jet"})),
        lambda df: define(
            df, "s", small.load("(int64[n, 1] x) => (float[n, 1] y) { y = Gather(t, x) }", t=[0.0, 1.0]), ["event % 2"]
        ),
        lambda df: df.Define("s", "x"),
    ],
    ids=["a ragged set", "ort", "combinations", "a model that may refuse a value", "no score"],
)
def test_where_blocks_cannot_be_used_it_is_the_ordinary_histogram(root, df, request_):
    assert_alike(root, lambda: request_(df), in_blocks=False)


def test_an_axis_without_limits_finds_them(root, df):
    assert_alike(root, lambda: define(df, "s", network(), JETS), in_blocks=False, model=("h", "", 50, 0, 0))


def test_sets_of_each_object(root, df):
    by_jet = Columns(["Jet_pt", "Jet_w"], group=Group("Jet_w > 1 ? 1 : 0", count="2"), pad_to=2, truncate_to=2)
    model, nested = small.load(SET, axis=[1], w=[[0.1], [0.1]]), "ROOT::RVec<ROOT::RVecF>(Jet_pt.size(), Jet_pt)"
    assert_alike(root, lambda: define(df, "s", model, by_jet))
    assert_alike(
        root, lambda: define(df.Define("c", nested), "s", model, Columns(["c", "Jet_pt"], pad_to=4, truncate_to=4))
    )


@pytest.mark.parametrize(
    ("columns", "options", "weight", "why"),
    [
        (["x", "z"], {"fold": f"event == {EVENTS - 1}"}, None, "is 1, which is not a position"),
        (["x", f"event == {EVENTS - 1} ? Jet_pt[9] : 0"], {}, None, "index 9 is out of range"),
        (["Jet_pt", "odd"], {}, None, "must have one length"),
        (JETS, {}, "odd", 'collections "s" and "odd" must have one length'),
    ],
)
def test_a_fault_in_the_last_event_names_it(root, df, columns, options, weight, why):
    df = df.Define("odd", f"event == {EVENTS - 1} ? ROOT::RVecF(9, 1) : Jet_pt")
    df = define(df, "s", network(), columns, **options)
    result = histogram(df, MODEL, "s", weight)
    assert is_in_blocks(root, result)
    with pytest.raises(root.std.runtime_error, match=f"{why}(?s:.*)rdfentry_ is {EVENTS - 1}"):
        result.GetValue()


def test_a_result_that_has_no_name_lasts_while_it_is_read(df):
    df = define(df, "s", network(), ["x", "z"])
    assert histogram(df, MODEL, "s").GetEntries() == histogram(df, MODEL, "s").GetValue().GetEntries() == EVENTS


def test_mistakes(df):
    with pytest.raises(inloop.Error, match="one, two or three columns"):
        histogram(df, MODEL, ["x"] * 4)
    with pytest.raises(inloop.Error, match="needs what Histo2D takes"):
        histogram(df, MODEL, ["x", "z"])


def test_in_cpp(root, df):
    inloop.rdf.load()
    assert root.gInterpreter.Declare("""#include <inloop/rdf.hpp>
        bool histograms_agree(ROOT::RDF::RNode df, const inloop::Model& model) {
          df = inloop::rdf::define(df, "s", model, {"x", "z"});
          auto one = inloop::rdf::histogram(df, {"h", "", 50, -1, 3}, "s", "w");
          auto two = inloop::rdf::histogram(df.Filter("x > 0"), {"h", "", 50, -1, 3, 9, -9, 9}, {"s", "z"});
          auto three = inloop::rdf::histogram(df, {"h", "", 5, -1, 3, 9, -9, 9, 9, -9, 9}, {"s", "z", "x"}, "w");
          auto plain = inloop::rdf::histogram(df, {"h", "", 50, -1, 3}, "w");
          return one->GetMean() == df.Histo1D({"h", "", 50, -1, 3}, "s", "w")->GetMean() &&
                 two->GetEntries() == *df.Filter("x > 0").Count() && plain->GetEntries() == 5000 &&
                 three->GetEntries() == 5000;
        }""")
    assert root.histograms_agree(root.RDF.AsRNode(df), network())


def test_memory_does_not_grow_with_the_events(root):
    def resident():
        info = root.ProcInfo_t()
        root.gSystem.GetProcInfo(info)
        return info.fMemResident

    def loop(events):
        df = root.RDataFrame(events).Define("x", "float(rdfentry_ % 10)")
        result = histogram(define(df, "s", network(), ["x", "x"]), MODEL, "s", "x")
        return result.GetEntries(), resident(), df

    _, before, _ = loop(1000)
    entries, after, _ = loop(5_000_000)
    assert entries == 5_000_000 and after - before < 20_000  # In kB. The events' values alone are 120,000.
