"""What the columns cost beside the model: folds in score, variations in define, and a tagger's sets in both."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import ROOT

import inloop
from suite.case import Json
from suite.generated import perceptron
from suite.jets import FILE, MODEL, events_and_columns, inputs_of_each_jet
from suite.targets import figure
from suite.timing import best_seconds

COPIES = 10
"""Of the file's 64 jets."""


def time_folds(folder: Path) -> Json:
    models = [inloop.Model(perceptron(4, 32, 32, 1).case(folder, "model", "dense").model) for _ in range(5)]
    events: dict[str, Any] = {name: np.random.default_rng(0).normal(size=1_000_000).astype("f4") for name in "abcd"}
    events["event"] = np.arange(1_000_000, dtype=np.uint64)
    seconds = best_seconds(
        one=lambda: inloop.score(events, models[0], list("abcd")),
        five=lambda: inloop.score(events, models, list("abcd"), fold="event % 5"),
    )
    return figure(
        "score, 4-32-32-1: time of five folds over one model", seconds["five"] / seconds["one"], "x", at_most=1.3
    )


def time_particlenet() -> Iterator[Json]:
    if not FILE.exists():
        return
    model, (events, columns) = inloop.Model(MODEL), events_and_columns()
    names, events = events.fields, ak.concatenate([events] * COPIES)
    jets, context = inputs_of_each_jet(events, model, columns), model.context()

    def total(frame: Any) -> Any:
        scored = inloop.rdf.define(frame, "b", model, columns, index=2)
        return lambda: scored.Sum["ROOT::RVecF"]("b")

    # In memory, so that reading the file is not counted.
    cached = ROOT.RDataFrame("Events", [str(FILE)] * COPIES).Cache(names)
    nominal = total(cached)
    one_jet = "ROOT::RVec<ROOT::RVecF> all(10, Jet_eta); for (auto& v : all) if (rdfentry_ == 0) v[0] += 1; return all;"
    varied = total(cached.Vary("Jet_eta", one_jet, 10))
    seconds = best_seconds(
        hand=lambda: [context.run(jet) for jet in jets],
        score=lambda: inloop.score(events, model, columns, index=2),
        define=lambda: nominal().GetValue(),
        varied=lambda: ROOT.RDF.Experimental.VariationsFor(varied())["nominal"],
    )
    for way in ("score", "define"):
        name = f"ParticleNet per jet: time through {way} over a Context by hand"
        yield figure(name, seconds[way] / seconds["hand"], "x", at_most=1.05)
    # One call of the model in each variation would add 1.
    added = (seconds["varied"] / seconds["define"] - 1) / 10
    yield figure(
        "ParticleNet per jet: time of a variation that changes no input", 100 * added, "% of nominal", at_most=10
    )


def time_scores() -> Iterator[Json]:
    with tempfile.TemporaryDirectory() as folder:
        yield time_folds(Path(folder))
    yield from time_particlenet()
