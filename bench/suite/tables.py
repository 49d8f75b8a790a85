"""Results as Markdown tables, for the terminal and for the manual."""

import math
from collections.abc import Sequence

from .case import Json
from .targets import best, is_met, speedup

LABELS = {
    "inloop": "inloop",
    "inloop_avx2": "on AVX2",
    "inloop_call": "tuple call",
    "inloop_ort": "ort engine",
    "ort_bound": "ORT bound",
    "ort_plain": "ORT Run",
    "sofie": "SOFIE",
    "tl2cgen": "tl2cgen",
    "openvino": "OpenVINO",
}


def number(value: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0}f}"


def micro(seconds: float | None) -> str:
    return "" if seconds is None else number(1e6 * seconds)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is text, and the others are aligned right. A column with no entry is left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    widths = [max(3, *map(len, column)) for column in columns]
    first, *rest = zip(*columns, strict=True)
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) + " |"
        for line in [first, rule, *rest]
    )


def _name(result: Json) -> str:
    return str(result["name"]) + ("" if result["engine"] == "native" else " (on ort)")


def times(results: list[Json]) -> str:
    """The best time of each contender, in microseconds."""
    rows = [
        [
            _name(r),
            r["family"],
            *(micro(r["contenders"].get(key, {}).get("best")) for key in LABELS),
            number(speedup(r)),
        ]
        for r in results
    ]
    return table(["case", "family", *LABELS.values(), "x ORT"], rows)


def spread(results: list[Json]) -> str:
    """Percentiles, the time from a cold L1 cache, and the limits, in microseconds."""
    rows = []
    for r in results:
        ours, theirs = r["contenders"]["inloop"], r["contenders"]["ort_bound"]
        cold = [best(r["evicted"], key) if "evicted" in r else None for key in ("inloop", "ort")]
        limits = [r.get("limits", {}).get(key) for key in ("stream", "peak")]
        cells = [ours["median"], ours["p99"], theirs["median"], theirs["p99"], *cold, *limits]
        rows.append([_name(r), *map(micro, cells)])
    header = ["case", "median", "p99", "ORT median", "ORT p99", "cold L1", "ORT cold L1", "stream weights", "FMA peak"]
    return table(header, rows)


def values(entries: list[Json]) -> str:
    return table(
        ["figure", "measured"], [[entry["name"], f"{number(entry['value'])} {entry['unit']}"] for entry in entries]
    )


def figures(entries: list[Json]) -> str:
    def row(entry: Json) -> list[str]:
        bounds = [f"{key.replace('_', ' ')} {entry[key]:.3g}" for key in ("at_least", "at_most") if key in entry]
        verdict = ("met" if is_met(entry) else "**missed**") if bounds else ""
        return [entry["name"], f"{number(entry['value'])} {entry['unit']}", ", ".join(bounds), verdict]

    return table(["figure", "measured", "target", "verdict"], [row(entry) for entry in entries])


def machine(facts: Json) -> str:
    return (
        f"{facts['cpu']}, {facts['cores']} cores, {facts['instruction_set']}, "
        f"{number(2e-9 * facts['peak_multiply_adds'])} GFLOP/s per core at peak; "
        f"inloop {facts['inloop']}, ONNX Runtime {facts['onnxruntime']}."
    )
