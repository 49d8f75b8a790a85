"""Every model in both precisions and in tables of every size: that no rule of the engine picks the slower way."""

import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import inloop
from suite.case import Case, Json, shared_cases
from suite.generated import generated_cases
from suite.harness import ELEMENT_TYPES, Harness
from suite.script import report
from suite.tables_of_rows import table_of
from suite.targets import figure

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 17, 24, 32, 33, 48, 64, 65, 96, 128, 256, 257, 512, 2048)
MOST_SECONDS = 0.01
"""Of one call. A slow model's larger tables are calls of fewer rows anyway."""
MARGIN = 1.15
RETRIES = 5
Times = dict[str, dict[int, float]]


def sizes_for(case: Case, harness: Harness) -> list[int]:
    one = harness.measure("compare", case, 4, contenders={"inloop": ""}, seconds=0.01)["contenders"]
    return [size for size in SIZES if size == 1 or size * one["inloop"]["best"] < MOST_SECONDS]


def seconds_per_row(case: Case, sizes: list[int], harness: Harness) -> Times:
    tables: list[Json] = []
    for name, values in table_of(case, sizes[-1]).items():
        path = harness.folder() / f"table_{len(tables)}.bin"
        values.tofile(path)
        tables.append(
            {"name": name, "file": str(path), "type": ELEMENT_TYPES[values.dtype.name], "shape": values.shape}
        )
    times = harness.measure("tables", model=str(case.model), tables=tables, sizes=sizes, seconds=1.5)
    return {precision: {size: times[f"{precision} {size}"] for size in sizes} for precision in ("exact", "fast")}


def ratios_of(name: str, times: Times) -> tuple[dict[str, float], dict[str, float]]:
    """Of fast over exact, and of a row over the cheapest one of a smaller table."""
    slower = {f"{name}, {size} rows": times["fast"][size] / exact for size, exact in times["exact"].items()}
    dearer = {
        f"{name}, {precision}, {size} rows": seconds / least
        for precision, by_size in times.items()
        for (size, seconds), least in zip(by_size.items(), accumulate(by_size.values(), min), strict=True)
    }
    return slower, dearer


def sweep(case: Case, harness: Harness) -> Times:
    """A busy machine can slow one size for a whole run, so a case that is past the margin runs again."""
    sizes = sizes_for(case, harness)
    times = seconds_per_row(case, sizes, harness)
    for _ in range(RETRIES):
        if all(ratio <= MARGIN for ratios in ratios_of(case.name, times) for ratio in ratios.values()):
            break
        again = seconds_per_row(case, sizes, harness)
        times = {key: {n: min(t, again[key][n]) for n, t in by_size.items()} for key, by_size in times.items()}
    return times


def measure() -> Iterator[Json]:
    harness = Harness(Path(inloop.__file__).parents[2])
    slower: dict[str, float] = {}
    dearer: dict[str, float] = {}
    for case in shared_cases() or generated_cases(harness.folder("models")):
        times = sweep(case, harness)
        for precision, by_size in times.items():
            print(case.name, precision, *(f"{n}: {1e9 * t:.0f}" for n, t in by_size.items()), sep=", ", file=sys.stderr)
        for found, ratios in zip((slower, dearer), ratios_of(case.name, times), strict=True):
            found |= ratios
    for name, ratios in (("time of fast over exact", slower), ("time of a row over that in a smaller table", dearer)):
        worst = sorted(ratios, key=ratios.__getitem__, reverse=True)
        for key in [worst[0], *(key for key in worst[1:] if ratios[key] > MARGIN)]:
            yield figure(f"{name}, worst case ({key})", ratios[key], at_most=MARGIN)


if __name__ == "__main__":
    report(__doc__, measure)
