"""A whole loop over a TTree on one thread: inloop.rdf.histogram, over Histo1D of the same column."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import ROOT

import inloop
from suite.case import SHARED, Case, Json, shared_cases
from suite.forests import converted
from suite.harness import Harness
from suite.libraries import unpacked
from suite.script import report
from suite.tables_of_rows import table_of
from suite.targets import ANY_MODEL, figure
from suite.timing import best_prepared, best_seconds

HELD_TO_A_GAIN = ("crown_nmssm_pnn", "alice_ds_bdt", "xgb_photon_id")
AXIS = ("h", "", 50, -1, 1)
DISTINCT_ROWS = 4096
LOOP_SECONDS = 0.15


def frame_of(case: Case, folder: Path) -> Any:
    """A file with a branch for each feature, as Snapshot compresses it, and its score. None unless they are one row."""
    model = inloop.Model(case.model)
    rows, *others = table_of(case, DISTINCT_ROWS).values()
    if others or rows.ndim != 2 or rows.dtype != np.float32:
        return None
    seconds = best_seconds(2, rows=lambda: model.run_rows(rows))["rows"] + DISTINCT_ROWS * rows.shape[1] * 1e-8
    copies = max(1, round(LOOP_SECONDS / 2 / seconds))
    rng, path = np.random.default_rng(0), str(folder / f"{case.name}.root")
    rows = np.concatenate([rng.permutation(rows) for _ in range(copies)])
    columns = {f"x{i}": np.ascontiguousarray(column) for i, column in enumerate(rows.T)}
    ROOT.RDF.FromNumpy(columns).Snapshot("events", path)
    output = next(info.name for info in model.outputs if "float" in str(info.dtype))

    def scored(is_varied: bool) -> Any:
        df = ROOT.RDataFrame("events", path)
        if is_varied:
            df = df.Vary("x0", "ROOT::RVecF v(10); for (int i = 0; i < 10; ++i) v[i] = x0 + i + 1; return v;", 10)
        return inloop.rdf.define(df, "s", model, list(columns), output=output, index=0)

    return scored


def gain(df: Any, is_varied: bool) -> float:
    means = set()

    def prepare(book: Callable[[], Any]) -> Callable[[], None]:
        result = book()
        varied = ROOT.RDF.Experimental.VariationsFor(result) if is_varied else None
        return lambda: means.add((varied["x0:9"] if varied else result).GetMean())

    seconds = best_prepared(
        6,
        ordinary=partial(prepare, lambda: df.Histo1D[df.GetColumnType("s")](AXIS, "s")),
        blocks=partial(prepare, lambda: inloop.rdf.histogram(df, AXIS, "s")),
    )
    assert len(means) == 1
    return seconds["ordinary"] / seconds["blocks"]


def measure() -> Iterator[Json]:
    others = {}
    with tempfile.TemporaryDirectory() as folder:
        photons = SHARED.parent / "formats" / "xgb_photon_id.json.gz"
        harness = Harness(Path(inloop.__file__).parents[2])
        forests = [converted(harness, unpacked(photons, Path(folder)))] if photons.exists() else []
        for case in shared_cases() + forests:
            scored = frame_of(case, Path(folder)) if case.family.startswith(("dense", "trees")) else None
            if scored and case.name in HELD_TO_A_GAIN:
                yield figure(f"histogram over Histo1D, {case.name}", gain(scored(False), False), at_least=2.5)
                yield figure(f"the same with ten variations, {case.name}", gain(scored(True), True), at_least=3)
            elif scored:
                others[case.name] = gain(scored(False), False)
    if others:
        name, worst = f"histogram over Histo1D, {len(others)} other models", min(others, key=others.__getitem__)
        yield figure(name, geometric_mean(others.values()))
        yield figure(f"{name}, worst case ({worst})", others[worst], at_least=ANY_MODEL)


if __name__ == "__main__":
    report(__doc__, measure)
