"""Tries an installed inloop with whichever ROOT this Python has: with_root.py MODEL CHECK...

The model writes its three inputs as the digits of a number. The last line printed is JSON: a verdict for each check.
"""

import json
import os
import subprocess
import sys
import traceback

import inloop  # isort: skip
import ROOT

COLUMNS = ["a", "2", "a + 2"]


def total(df, model):
    df = inloop.rdf.define(df.Define("a", "1.f"), "y", model, COLUMNS)
    df = inloop.rdf.define(df.Define("jets", "ROOT::RVecF{0, y}"), "z", model, ["0", "0", "jets"])
    return df.Sum("z").GetValue()


def local(model):
    return total(ROOT.RDataFrame(10), model)


def chains(model):
    """Files that differ in the sign of x are refused, also behind a Define and a Vary. They agree in a."""
    for name, number in [("unsigned", "1u"), ("signed", "-1")]:
        ROOT.RDataFrame(5).Define("x", number).Define("a", "1.f").Snapshot("Events", f"{name}.root")

    def summed(column):
        df = ROOT.RDataFrame("Events", ["unsigned.root", "signed.root"]).Define("b", "a").Define("c", "x + b")
        df = df.Define("d", "b").Vary("d", "ROOT::RVecF{d + x}", ["up"])
        return inloop.rdf.define(df, "y", model, [column, "2", "3"]).Sum("y").GetValue()

    for column in "xcd":
        try:
            return f"{summed(column)} from {column}"
        except Exception as error:
            assert "would misread" in str(error)
    return summed("b")


def histograms(model):
    """In blocks, with threads and a variation. Each of the 3000 events has the score 123, or 223 when varied."""
    ROOT.RDataFrame(3000).Define("a", "1.f").Snapshot("Events", "many.root")
    means = set()
    for threads in (0, 2):
        ROOT.EnableImplicitMT(threads) if threads else None
        df = ROOT.RDataFrame("Events", "many.root").Vary("a", "ROOT::RVecF{2}", ["up"])
        result = inloop.rdf.histogram(inloop.rdf.define(df, "y", model, ["a", "2", "3"]), ("h", "", 9, 0, 300), "y")
        assert "inloop::rdf::histogram" in str(ROOT.RDF.SaveGraph(result))
        varied = ROOT.RDF.Experimental.VariationsFor(result)
        assert varied["nominal"].GetEntries() == varied["a:up"].GetEntries() == 3000 and varied["a:up"].GetMean() == 223
        means.add(varied["nominal"].GetMean())
    ROOT.DisableImplicitMT()
    return 10 * min(means) if len(means) == 1 else means


def cpp(model):
    inloop.rdf.load()
    ROOT.gInterpreter.Declare("""
        #include <inloop/rdf.hpp>
        double ten_scores(const inloop::Model& model) {
          std::array<float, 3> x = {1, 2, 3};
          float y = 0;
          model(std::tie(x), std::tie(y));
          return 10 * y;
        }""")
    return ROOT.ten_scores(model)


def distributed_frame(kind, keyword, executor):
    if ROOT.gROOT.GetVersionInt() >= 63600:
        return ROOT.RDataFrame(10, executor=executor, npartitions=2)
    return getattr(ROOT.RDF.Experimental.Distributed, kind).RDataFrame(10, npartitions=2, **{keyword: executor})


def dask(model):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        return total(distributed_frame("Dask", "daskclient", client), model)


def spark(model):
    import pyspark

    os.environ.update(JAVA_HOME=os.environ["SPARK_JAVA"], SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
    with pyspark.SparkContext("local[1]", conf=pyspark.SparkConf().setAll(settings.items())) as context:
        return total(distributed_frame("Spark", "sparkcontext", context), model)


def apply(model):
    events = ROOT.RDataFrame(5).Define("a", "ROOT::RVecF{1}")
    events.Snapshot("Events", "tree.root")
    options = ROOT.RDF.RSnapshotOptions()
    options.fOutputFormat = ROOT.RDF.ESnapshotOutputFormat.kRNTuple
    events.Snapshot("Events", "ntuple.root", ["a"], options)
    inloop.apply(model, "ntuple.root", "first.root", COLUMNS, force=True)
    subprocess.run(
        ["inloop", "apply", sys.argv[1], "tree.root", "-fo", "second.root", "-c", ",".join(COLUMNS)], check=True
    )
    return ROOT.RDataFrame("Events", ["first.root", "second.root"]).Sum("score").GetValue()


def verdict(check):
    try:
        found = globals()[check](inloop.Model(sys.argv[1]))
    except Exception:
        return traceback.format_exc()[-1500:]
    return "right" if found == 1230 else f"got {found}"


if __name__ == "__main__":
    print("\n" + json.dumps({check: verdict(check) for check in sys.argv[2:]}), flush=True)
