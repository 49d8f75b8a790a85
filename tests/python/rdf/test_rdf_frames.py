"""Scores among RDataFrame's other features: threads, RunGraphs, Filter, Vary and Snapshot, on TTree and RNTuple."""

import gc

import numpy as np
import pytest

import inloop
import small_models as small
from frames import values
from inloop.rdf import Output, define

EVENTS = 4000
IDS = np.arange(EVENTS)


def expected_jets(scale=1):
    return [[10 * scale * ((i + j) % 9) + i % 7 for j in range(i % 5)] for i in IDS]


def snapshot_options(root, file_format):
    options = root.RDF.RSnapshotOptions()
    options.fOutputFormat = getattr(root.RDF.ESnapshotOutputFormat, "k" + file_format)
    # Many clusters, so that threads share the work.
    if file_format == "TTree":
        options.fAutoFlush = 250
    else:
        options.fApproxZippedClusterSize = 10_000
    return options


@pytest.fixture(scope="module", params=["TTree", "RNTuple"])
def file_format(request):
    return request.param


@pytest.fixture(scope="module")
def file(root, file_format, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("frames") / "events.root")
    df = root.RDataFrame(EVENTS).Define("id", "int(rdfentry_)").Define("met", "double(id % 7)")
    df = df.Define("pt", "ROOT::RVecF v; for (int j = 0; j < id % 5; ++j) v.push_back((id + j) % 9); return v;")
    df.Snapshot("events", path, "", snapshot_options(root, file_format))
    return path


def in_order(df, name):
    ids, column = values(df, "id", name)
    return [column[i] for i in np.argsort(ids)]


def test_threads_and_run_graphs_share_a_model(threaded_root, file, either_engine):
    model = small.number(2, either_engine)
    frames = [define(threaded_root.RDataFrame("events", file), "y", model, ["pt", "met"]) for _ in range(3)]
    del model
    gc.collect()
    wrong = [df.Filter("Any(y != 10 * pt + met)").Count() for df in frames]
    totals = [df.Sum("y") for df in frames]
    threaded_root.RDF.RunGraphs(wrong)
    assert [count.GetValue() for count in wrong] == [0, 0, 0]
    assert [total.GetValue() for total in totals] == [sum(map(sum, expected_jets()))] * 3


def test_a_filter_keeps_bad_events_from_the_model(threaded_root, file):
    df = threaded_root.RDataFrame("events", file).Alias("pair", "pt").Filter("pt.size() == 2")
    df = define(df, "y", small.number(2), ["pair"]).Filter("y > 50")
    expected = [10 * (i % 9) + (i + 1) % 9 for i in IDS[IDS % 5 == 2]]
    assert in_order(df, "y") == [y for y in expected if y > 50]


def test_varied_inputs_give_varied_scores(threaded_root, file):
    df = threaded_root.RDataFrame("events", file).Vary("pt", "ROOT::RVec<ROOT::RVecF>{pt * 2, pt * 3}", ["a", "b"])
    df = define(df, "y", small.number(2), ["pt", "met"])
    df = define(df, {"label": "label", "p": Output(index=1)}, small.classifier(), ["met", "y", "met"])
    for totals in [threaded_root.RDF.Experimental.VariationsFor(df.Sum(name)) for name in ("y", "p")]:
        for key, scale in {"nominal": 1, "pt:a": 2, "pt:b": 3}.items():
            assert totals[key] == sum(map(sum, expected_jets(scale)))


def test_a_snapshot_holds_each_events_own_scores(threaded_root, file, file_format, tmp_path):
    df = define(threaded_root.RDataFrame("events", file), "y", small.number(2), ["pt", "met"])
    df = define(df, {"label": "label", "p": "probabilities"}, small.classifier(), ["met", "id", "met"])
    path = str(tmp_path / "scores.root")
    df.Snapshot("events", path, "", snapshot_options(threaded_root, file_format))
    written = threaded_root.RDataFrame("events", path)
    assert {str(name) for name in written.GetColumnNames()} == {"id", "met", "pt", "y", "label", "p"}
    assert in_order(written, "y") == expected_jets()
    assert in_order(written, "p") == [[i % 7, i, i % 7] for i in IDS]
    assert in_order(written, "label") == [int(i >= 7) for i in IDS]


def test_without_threads_a_snapshot_is_a_friend_in_the_inputs_order(root, file, file_format, tmp_path):
    path = str(tmp_path / "scores.root")
    df = define(root.RDataFrame("events", file), "y", small.number(2), ["pt", "met"])
    df.Snapshot("scores", path, ["y"], snapshot_options(root, file_format))
    assert values(root.RDataFrame("scores", path), "y") == expected_jets()


def test_other_kinds_of_frame(root, tmp_path):
    from_numpy = root.RDF.FromNumpy({"a": np.array([1, 2, 3]), "b": np.array([4.0, 5.0, 6.0])})
    written = from_numpy.Snapshot("events", str(tmp_path / "events.root"))
    for df in (from_numpy, written, written.Range(3)):
        assert values(define(df, "y", small.number(2), df.GetColumnNames()), "y") == [14, 25, 36]


def test_a_variation_runs_only_what_it_changes(root, tmp_path):
    """ONNX Runtime's profile counts the calls. Of three objects, the variation changes one."""
    graph = small.proto("(float[1, 1] x) => (float[1, 1] y) { y = Neg(x) }").SerializeToString()
    df = (
        root.RDataFrame(10).Define("x", "ROOT::RVecF{1, 2, 3}").Vary("x", "ROOT::RVec<ROOT::RVecF>{{x[0], 9, x[2]}}", 1)
    )
    df = define(df, "y", inloop.Model(graph, profile_prefix=str(tmp_path / "profile")), ["x"])
    totals = root.RDF.Experimental.VariationsFor(df.Sum["ROOT::RVecF"]("y"))
    assert (totals["nominal"], totals["x:0"]) == (-60, -130)
    del df, totals
    gc.collect()
    assert next(tmp_path.glob("profile*")).read_text().count('"model_run"') == 40


def test_a_random_models_scores_are_not_reused(root):
    df = root.RDataFrame(5).Define("x", "float(rdfentry_)").Vary("x", "ROOT::RVecF{x}", ["same"])
    model = small.load("(float[1, 1] x) => (float[1, 1] y) { y = RandomUniformLike(x) }")
    totals = root.RDF.Experimental.VariationsFor(define(df, "y", model, ["x"]).Sum("y"))
    assert totals["nominal"] != totals["x:same"]


def test_reused_scores_keep_their_fold_and_their_length(root):
    df = (
        root.RDataFrame(1)
        .Define("x", "ROOT::RVec<ROOT::RVecF>{{1, 2}, {}, {1, 2}}")
        .Define("k", "ROOT::RVecI{0, 0, 1}")
    )
    df = df.Vary("k", "ROOT::RVec<ROOT::RVecI>{{1, 1, 1}}", ["all"])
    models = [small.load(f"(float[b, n] x) => (float[b, n] y) {{ y = {name}(x) }}") for name in ("Abs", "Neg")]
    df = define(df, "y", models, ["x"], fold="k").Define("z", "10 * Sum(y[0]) + y[1].size() + Sum(y[2])")
    totals = root.RDF.Experimental.VariationsFor(df.Sum("z"))
    assert (totals["nominal"], totals["k:all"]) == (27, -33)
