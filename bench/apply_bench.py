"""Events per second from a file to a file of scores: `inloop apply`, and a per-event Define with Snapshot."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import ROOT

import inloop
from suite.case import Json
from suite.generated import perceptron
from suite.script import report
from suite.targets import figure

EVENTS = 1_000_000
THREADS = 2
ROUNDS = 3
COLUMNS = [f"x{i}" for i in range(16)]


def write_events(path: Path) -> None:
    frame = ROOT.RDataFrame(EVENTS)
    for name in COLUMNS:
        frame = frame.Define(name, "float(gRandom->Gaus())")
    options = ROOT.RDF.RSnapshotOptions()
    options.fAutoFlush = EVENTS // 100  # Threads share the work by cluster.
    frame.Snapshot("events", str(path), COLUMNS, options)


def time_apply(model: Path, events: Path, scores: Path) -> float:
    options = ["--force", "--json", "--threads", str(THREADS), "--columns", ",".join(COLUMNS)]
    options += ["--score", "score=[0]"]  # A scalar, as Define gives; this model does not declare its output's shape.
    found = json.loads(subprocess.check_output(["inloop", "apply", model, events, "--output", scores, *options]))
    return float(found["seconds"])


def time_define(model: Path, events: Path, scores: Path) -> float:
    frame = inloop.rdf.define(ROOT.RDataFrame("events", str(events)), "score", inloop.Model(model), COLUMNS)
    start = time.perf_counter()
    frame.Snapshot("events", str(scores), ["score"])
    return time.perf_counter() - start


def measure() -> Iterator[Json]:
    contenders = {"inloop apply": time_apply, "Define and Snapshot": time_define}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(folder / "events.root")
        ROOT.EnableImplicitMT(THREADS)
        for widths in [(32, 32), (128, 128, 128)]:
            model = perceptron(len(COLUMNS), *widths, 1).case(folder, "model", "dense").model
            times: dict[str, list[float]] = {name: [] for name in contenders}
            for _ in range(ROUNDS):
                for name, contender in contenders.items():
                    times[name].append(contender(model, folder / "events.root", folder / f"{name}.root"))
            first, second = (ROOT.RDataFrame("events", str(folder / f"{n}.root")).Sum("score") for n in contenders)
            if abs(first.GetValue() - second.GetValue()) > 1e-4 * abs(first.GetValue()):
                raise RuntimeError("apply and Define give different scores")
            layers = "-".join(map(str, [len(COLUMNS), *widths, 1]))
            for name, seconds in times.items():
                yield figure(f"file to file, {layers}: {name}", EVENTS / min(seconds) / 1e6, "million events/s")


if __name__ == "__main__":
    report(__doc__, measure)
