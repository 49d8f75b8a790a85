"""A whole step in one call, against the glue that it replaces: combinations, a scan, and a call from Numba."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import ROOT

import inloop
from rdf.top_pairs import time_top_pairs
from suite.case import SHARED, Json
from suite.generated import perceptron
from suite.harness import Harness
from suite.script import report
from suite.targets import figure
from suite.timing import best_prepared, best_seconds


def time_scan(path: Path, events: int = 400) -> Iterator[Json]:
    model = inloop.Model(path)
    width = next(iter(model.generate(events=1)[0].values())).shape[-1] - 2
    table = np.random.default_rng(0).normal(size=(events, width)).astype("f4")
    columns = {f"x{i}": np.ascontiguousarray(column) for i, column in enumerate(table.T)}
    points = np.array([(x / 4, y / 4) for x in range(12) for y in range(8)], "f4")
    scan = inloop.Scan(mX=points[:, 0].tolist(), mY=points[:, 1].tolist())
    rows = np.hstack([table.repeat(len(points), 0), np.tile(points, (events, 1))])
    features, frame = [*columns, "mX", "mY"], ROOT.RDF.FromNumpy(columns)

    def book() -> Any:
        return inloop.rdf.define(frame, "p_{mX}_{mY}", model, features, over=scan, index=0)

    first = best_seconds(1, book=lambda: inloop.rdf.define(frame, "p", model, [*columns, 0, 0], index=0))["book"]
    yield figure("booking a process's first column, which warms ROOT's interpreter", first, "s")
    yield figure("booking a scan of 96 columns after that", best_seconds(1, book=book)["book"], "s", at_most=1)
    scored = book()
    seconds = best_prepared(
        7,
        rows=lambda: lambda: model.run_rows(rows),
        score=lambda: lambda: inloop.score(columns, model, features, over=scan, index=0),
        define=lambda: (lambda total: lambda: total.GetValue())(scored.Sum["float"]("p_0_0")),
    )
    for way in ("score", "define"):
        name = f"a scan of 96 points on {path.stem}: time through {way} over run_rows"
        yield figure(name, seconds[way] / seconds["rows"], at_most=1.2)


def time_numba(folder: Path) -> Json:
    case = perceptron(16, 32, 32, 1).case(folder, "call", "dense")
    call, harness = inloop.numba(case.model), Harness(Path(inloop.__file__).parents[2])
    rows, score, passes = np.random.default_rng(0).normal(size=(256, 16)).astype("f4"), np.zeros(1, "f4"), 500

    def loop(rows: Any, score: Any) -> None:
        for _ in range(passes):
            for i in range(len(rows)):
                call(rows[i], score)

    compiled, own, cpp = numba.njit(loop), np.inf, np.inf
    for _ in range(3):
        own = min(own, best_seconds(loop=lambda: compiled(rows, score))["loop"] / passes / len(rows))
        cpp = min(cpp, harness.measure("call_overhead", case, seconds=0.2)["tuple"])
    return figure("a call from Numba, beyond one from C++", 1e9 * (own - cpp), "ns", at_most=50)


def measure() -> Iterator[Json]:
    parametrised = SHARED / "crown_nmssm_pnn.onnx"
    if parametrised.exists():
        yield from time_scan(parametrised)
    with tempfile.TemporaryDirectory() as folder:
        yield from time_top_pairs(Path(folder))
        yield time_numba(Path(folder))


if __name__ == "__main__":
    report(__doc__, measure)
