"""From a file to a file of scores: the rate and the memory of `inloop apply`, and the rate of Define with Snapshot."""

import json
import subprocess
import sys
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


def write_events(path: Path, events: int) -> None:
    frame = ROOT.RDataFrame(events)
    for name in COLUMNS:
        frame = frame.Define(name, "float(gRandom->Gaus())")
    options = ROOT.RDF.RSnapshotOptions()
    options.fAutoFlush = EVENTS // 100  # Threads share the work by cluster.
    frame.Snapshot("events", str(path), COLUMNS, options)


def apply_command(model: Path, events: Path, scores: Path) -> list[str]:
    options = ["--force", "--json", "--threads", str(THREADS), "--columns", ",".join(COLUMNS)]
    options += ["--score", "score=[0]"]  # A scalar, as Define gives; this model does not declare its output's shape.
    return ["inloop", "apply", str(model), str(events), "--output", str(scores), *options]


def time_apply(model: Path, events: Path, scores: Path) -> float:
    return float(json.loads(subprocess.check_output(apply_command(model, events, scores)))["seconds"])


def peak_memory(command: list[str]) -> int:
    # The kernel counts a child's memory from before its exec, so the command is started from a small process.
    starter = "import resource as r, subprocess as s, sys; s.check_output(sys.argv[1:]); "
    starter += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", starter, *command]))


def time_define(model: Path, events: Path, scores: Path) -> float:
    frame = inloop.rdf.define(ROOT.RDataFrame("events", str(events)), "score", inloop.Model(model), COLUMNS)
    start = time.perf_counter()
    frame.Snapshot("events", str(scores), ["score"])
    return time.perf_counter() - start


def measure() -> Iterator[Json]:
    contenders = {"inloop apply": time_apply, "Define and Snapshot": time_define}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(folder / "events.root", EVENTS)
        write_events(folder / "tenth.root", EVENTS // 10)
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
        commands = (
            apply_command(model, folder / name, folder / "scores.root") for name in ("events.root", "tenth.root")
        )
        many, few = map(peak_memory, commands)
        yield figure("inloop apply's memory at ten times the events", many / few, at_most=1.05)


if __name__ == "__main__":
    report(__doc__, measure)
