"""What ten times the columns, the objects and the variations cost, from the request to the scores."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import awkward as ak
import numpy as np
import ROOT

import inloop
from suite.case import Json
from suite.generated import perceptron
from suite.script import report
from suite.targets import figure

ROUNDS = 7
Work = Callable[[], object]


def network(features: int) -> inloop.Model:
    with tempfile.TemporaryDirectory() as folder:
        return inloop.Model(perceptron(features, 16, 1).case(Path(folder), "model", "dense").model)


def columns(scale: int) -> Work:
    events = {f"x{i}": np.ones(10_000, "f4") for i in range(400 * scale)}
    model = network(len(events))
    return lambda: inloop.score(events, model, list(events))


def objects(scale: int) -> Work:
    count, model = 200 * scale, network(2)
    events = {"pt": ak.unflatten(np.ones(2000 * count, "f4"), count), "met": np.ones(2000, "f4")}
    return lambda: inloop.score(events, model, ["pt", "met"])


def variations(scale: int) -> Work:
    count, model = 100 * scale, network(2)
    shifts = f"ROOT::RVecF all({count}); std::iota(all.begin(), all.end(), x + 1); return all;"
    varied = ROOT.RDataFrame(500).Define("x", "float(rdfentry_)").Vary("x", shifts, count, "shift")
    scored = inloop.rdf.define(varied, "score", model, ["x", "x"])
    return lambda: ROOT.RDF.Experimental.VariationsFor(scored.Sum["float"]("score"))["nominal"]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure() -> Iterator[Json]:
    """Linear growth gives 10, and quadratic 100. The margin is for caches."""
    for kind in (columns, objects, variations):
        small, large = kind(1), kind(10)
        few, many = np.min([(seconds(small), seconds(large)) for _ in range(ROUNDS)], axis=0)
        yield figure(f"time to score ten times the {kind.__name__}", float(many / few), at_most=15)


if __name__ == "__main__":
    report(__doc__, measure)
