"""A distributed frame on two worker processes, which have inloop installed and are given nothing else."""

import os

import pytest

import inloop
import small_models as small
from inloop.rdf import Output, define

distributed = pytest.importorskip("distributed")

COLUMNS = ["m_jj", "m_bb", "jet1_b-tag"]


@pytest.fixture(scope="module")
def client(root):
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    loaded = inloop.Model(small.save_with_external_weights(small.dense(3, 2), folder))
    for file in folder.iterdir():
        file.unlink()
    return loaded


def events(root, **keywords):
    file = f"{root.gROOT.GetTutorialDir()}/machine_learning/data/Higgs_data.root"
    return root.RDataFrame("sig_tree", file, **keywords)


def histogram(df, column):
    return df.Histo1D(("h", "", 2000, -10, 10), column)


def test_a_histogram_is_the_ordinary_one(root, client, model):
    frames = (define(events(root, **cluster), "s", model, COLUMNS, index=1) for cluster in ({"executor": client}, {}))
    on_workers, in_blocks = (inloop.rdf.histogram(df, ("h", "", 2000, -10, 10), "s") for df in frames)
    assert counts(on_workers) == counts(in_blocks)


def counts(result):
    bins = [result.GetBinContent(i) for i in range(2002)]
    assert sum(count > 0 for count in bins) > 10
    return bins


def test_queries_in_a_row_equal_the_local_ones(root, client, model):
    def per_event(df):
        return histogram(define(df, "y", model, COLUMNS, index=0), "y")

    def per_object(df):
        df = df.Filter("m_jj > 1").Define("pt", "ROOT::RVecF{jet1_pt, jet2_pt}")
        df = define(df, {"a": Output(index=0), "b": Output(index=1)}, model, ["pt", *COLUMNS[1:]])
        return histogram(define(df, "y", small.number(2, "ort"), ["a", "b"]).Define("z", "y / 10"), "z")

    for query in (per_event, per_object, per_event):
        assert counts(query(events(root, executor=client, npartitions=4))) == counts(query(events(root)))

    def models_loaded():
        from inloop import _shipping

        return len(_shipping._loaded)

    assert max(client.run(models_loaded).values()) == 2


def test_a_mistake_is_found_on_the_client_and_a_bad_event_is_reported(root, client, model):
    df = events(root, executor=client)
    with pytest.raises(inloop.Error, match='no column "typo"'):
        define(df, "y", model, ["m_jj", "m_bb", "typo"])
    df = define(df.Define("pair", "ROOT::RVecF{1, 2}"), "y", model, ["pair"], index=0)
    with pytest.raises(RuntimeError, match='"pair" must have 3 values, not 2'):
        histogram(df, "y").GetValue()


def test_the_users_initialize_still_runs(root, client, model):
    def declare():
        import ROOT

        ROOT.gInterpreter.Declare("#ifndef HALF\n#define HALF\nfloat half(float x) { return x / 2; }\n#endif")

    def query(df):
        return counts(histogram(define(df, "y", model, COLUMNS, index=0).Define("z", "half(y)"), "z"))

    root.RDF.Distributed.initialize(declare)
    assert query(events(root, executor=client)) == query(events(root))


def test_a_worker_killed_in_mid_query(root, client, model, tmp_path):
    # The first worker to reach an event with a high m_jj kills itself, and leaves a file so that no other does.
    marker = tmp_path / "killed"
    kill_once = f'm_jj < 5 || !fopen(R"({marker})", "wx") || raise(SIGKILL)'
    before = set(client.run(os.getpid).values())
    df = define(events(root, executor=client, npartitions=4).Filter(kill_once), "y", model, COLUMNS, index=0)
    assert counts(histogram(df, "y")) == counts(histogram(define(events(root), "y", model, COLUMNS, index=0), "y"))
    assert marker.exists()
    assert not before <= set(client.run(os.getpid).values())


def test_variations_of_an_rntuple(root, client, model, tmp_path):
    options = root.RDF.RSnapshotOptions()
    options.fOutputFormat = root.RDF.ESnapshotOutputFormat.kRNTuple
    file = str(tmp_path / "events.root")
    events(root).Snapshot("events", file, ["m_jj", "m_bb", "m_lv"], options)

    def query(df):
        df = df.Vary("m_jj", "ROOT::RVecF{m_jj * 9}", ["up"])
        df = define(df, "y", model, ["m_jj", "m_bb", "m_lv"], index=0)
        varied = root.RDF.Experimental.VariationsFor(histogram(df, "y"))
        return counts(varied["nominal"]), counts(varied["m_jj:up"])

    nominal, up = query(root.RDataFrame("events", file, executor=client))
    assert (nominal, up) == query(root.RDataFrame("events", file))
    assert nominal != up


def test_a_root_whose_internals_have_moved_is_named(root, client, model, monkeypatch):
    from inloop import _distributed

    df = events(root, executor=client)
    monkeypatch.setattr(_distributed, "_proxy", object())
    with pytest.raises(inloop.Error, match=f"ROOT 6.30 to 6.40, and that of ROOT {root.__version__} differs"):
        define(df, "y", model, COLUMNS, index=0)
