"""Scores Higgs and background events in a multithreaded RDataFrame, on both engines.

usage: demo.py [PICTURE.png]
"""

import sys
import time
from typing import Any

import numpy as np
import ROOT
from dataset import FEATURES, FILE, HELD_OUT, MODEL
from matplotlib.figure import Figure
from numpy.typing import NDArray

import inloop

TREES = ("sig_tree", "bkg_tree")
REPEATS = 10
"""The timed loop reads the file this many times, so that starting it does not count for much."""


def events_per_second(model: inloop.Model) -> float:
    chain = ROOT.TChain()
    for tree in TREES * REPEATS:
        chain.Add(f"{FILE}?#{tree}")
    df = inloop.rdf.define(ROOT.RDataFrame(chain), "score", model, FEATURES)
    seconds = []
    for _ in range(3):
        total = df.Sum["float"]("score")
        start = time.perf_counter()
        total.GetValue()
        seconds.append(time.perf_counter() - start)
    return float(chain.GetEntries() / min(seconds))


def held_out_scores(tree: str, models: dict[str, inloop.Model]) -> Any:
    df = ROOT.RDataFrame(tree, str(FILE)).Filter(HELD_OUT)
    for engine, model in models.items():
        df = inloop.rdf.define(df, engine, model, FEATURES)
    return df.AsNumpy(list(models))


def area_under_curve(signal: NDArray[Any], background: NDArray[Any]) -> float:
    """The chance that a signal event outscores a background event. A tie counts half."""
    ordered = np.sort(background)
    beaten = np.searchsorted(ordered, signal, "left") + np.searchsorted(ordered, signal, "right")
    return float(beaten.mean() / (2 * len(background)))


def draw(signal: NDArray[Any], background: NDArray[Any], auc: float, path: str) -> None:
    figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1), xlabel="score", ylabel="events per 0.04")
    for scores, label, colour in ((background, "top-pair background", "#d95f02"), (signal, "Higgs signal", "#1f78b4")):
        axes.hist(scores, 25, range=(0, 1), histtype="stepfilled", fc=(colour, 0.25), ec=colour, lw=1.5, label=label)
    axes.set_title(f"Events not trained on: AUC {auc:.3f}")
    axes.margins(y=0.15)
    axes.legend(frameon=False, loc="upper center", ncols=2)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    picture = sys.argv[1] if len(sys.argv) > 1 else "higgs.png"
    ROOT.EnableImplicitMT()
    models = {"native": inloop.Model(MODEL, engine="native"), "ort": inloop.Model(MODEL, engine="ort")}
    print(f"{MODEL.name} over {FILE.name}: {len(FEATURES)} columns, {ROOT.GetThreadPoolSize()} threads")
    for engine, model in models.items():
        print(f"  {engine:<6} {events_per_second(model):>11,.0f} events per second, reading included")

    signal, background = (held_out_scores(tree, models) for tree in TREES)
    difference = max(np.abs(scores["native"] - scores["ort"]).max() for scores in (signal, background))
    auc = area_under_curve(signal["native"], background["native"])
    print(f"largest difference between the engines: {difference:.1e}")
    print(f"AUC on {len(signal['native']) + len(background['native'])} events not trained on: {auc:.3f}")
    draw(signal["native"], background["native"], auc, picture)
    print(f"picture of the scores: {picture}")


if __name__ == "__main__":
    main()
