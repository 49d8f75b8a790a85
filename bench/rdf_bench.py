"""Events per second in a threaded RDataFrame: with no model, with inloop, and with pre-bound ONNX Runtime.

Then what folds, variations and a tagger's columns cost, through define and score.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ROOT

import inloop
from rdf.scores import time_scores
from suite.case import SHARED, Json
from suite.generated import perceptron
from suite.script import report
from suite.targets import figure

EVENTS = 1_000_000
PROGRAM = Path(inloop.__file__).parents[2] / "bench" / "rdf" / "inloop_rdf_bench"
CONTENDERS = {"none": "no model", "inloop": "inloop", "ort": "pre-bound ONNX Runtime", "folds": "five folds"}


def time_loops(what: str, file: Path, tree: str, columns: list[str], folder: Path) -> Iterator[Json]:
    model = perceptron(len(columns), 32, 32, 1).case(folder, "model", "dense").model
    options = ROOT.RDF.RSnapshotOptions()
    options.fAutoFlush = EVENTS // 100  # Threads share the work by cluster.
    repeated = str(folder / "events.root")
    once = ROOT.RDataFrame(tree, str(file)).Snapshot("events", str(folder / "once.root"), columns)
    copies = -(-EVENTS // once.Count().GetValue())
    ROOT.RDataFrame("events", [str(folder / "once.root")] * copies).Range(EVENTS).Define("event", "rdfentry_").Snapshot(
        "events", repeated, [*columns, "event"], options
    )

    lines = subprocess.check_output([PROGRAM, repeated, "events", model, *columns], text=True).splitlines()
    loop, cpu = f"RDataFrame, {len(columns)}-32-32-1 {what}", {}
    for contender, seconds, cpu_seconds in map(str.split, lines):
        cpu[contender] = float(cpu_seconds)
        yield figure(f"{loop}: {CONTENDERS[contender]}", EVENTS / float(seconds) / 1e6, "million events/s")
    yield figure(f"{loop}: rate over that with no model", 100 * cpu["none"] / cpu["inloop"], "%", at_least=60)
    yield figure(f"{loop}: time of five folds over one model", cpu["folds"] / cpu["inloop"], "x", at_most=1.3)


def time_parsing() -> Json:
    """CPU time in a fresh process, in which RDataFrame itself has been used."""
    code = """
import time, ROOT
ROOT.RDataFrame(1)
start = time.process_time()
assert ROOT.gInterpreter.Declare("#include <inloop/model.hpp>\\n#include <inloop/rdf.hpp>")
print(time.process_time() - start)"""
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))
    return figure("cling parses model.hpp and rdf.hpp", seconds, "s", at_most=0.3)


def measure() -> Iterator[Json]:
    higgs = Path(str(ROOT.gROOT.GetTutorialDir())) / "machine_learning" / "data" / "Higgs_data.root"
    masses = ["m_jj", "m_jjj", "m_lv", "m_jlv"]
    jets = SHARED.parent / "events" / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    with tempfile.TemporaryDirectory() as folder:
        yield from time_loops("per event", higgs, "sig_tree", masses, Path(folder))
        if jets.exists():
            yield from time_loops("per jet", jets, "Events", ["Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass"], Path(folder))
    yield from time_scores()
    yield time_parsing()


if __name__ == "__main__":
    report(__doc__, measure)
