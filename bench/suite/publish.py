"""The chart, and the figures of docs/performance.md and the README."""

import re
from pathlib import Path

from . import tables
from .case import Json
from .targets import best, speedup

DOCS = Path(__file__).resolve().parents[2] / "docs"
HEADLINE = re.compile(
    r"[\w-]+ over ONNX Runtime|forests \(\d+\), a table.*|fast over exact, .*|fast.*error.*|recurrent models .*"
    r"|attention over .*|any batch .*|RDataFrame.*rate over .*"
)
OTHERS = re.compile(
    r"dense-small over SOFIE|(AVX-512|ort engine's) .*worst case.*|a new length .*|two threads over one|.*five folds.*"
    r"|ParticleNet per jet: .*|cling parses .*"
)
WORKFLOWS = re.compile(
    r"histogram over .*|the same with ten .*|the best of 180 .*|a scan of .*|booking .*|a call from Numba.*"
    r"|graphs \(\d+\) over TensorFlow.*|the muon response .*|DeepCSV .*"
)
SUMMARY = """\
On one thread and one event per call, small dense networks run {:.0f} times as fast as on ONNX Runtime, forests
{:.0f} times, and taggers, transformers and their kind {:.1f} times. A table of events goes through a forest
{:.0f} times as fast as through `TMVA::Reader`."""
SUMMED_UP = ["dense-small over ONNX", "trees over ONNX", "structured over ONNX", r"forests \(\d+\), a table over TMVA"]
PEER_MARKERS = {"sofie": "s", "tl2cgen": "^", "openvino": "o"}


def draw_chart(results: list[Json], path: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.5, 1.3 + 0.24 * len(results)), layout="constrained")
    axes = figure.subplots()
    for family in dict.fromkeys(result["family"] for result in results):
        rows = [row for row, result in enumerate(results) if result["family"] == family]
        axes.barh(rows, [speedup(results[row]) - 1 for row in rows], left=1, height=0.72, label=f"inloop: {family}")
    for peer, marker in PEER_MARKERS.items():
        points = [(best(r, "ort") / best(r, peer), row) for row, r in enumerate(results) if peer in r["contenders"]]
        if points:
            x, y = zip(*points, strict=True)
            axes.scatter(x, y, 22, "white", marker=marker, edgecolors="black", zorder=3, label=tables.LABELS[peer])
    for row, result in enumerate(results):
        label = f"{speedup(result):.1f}x, {tables.micro(best(result, 'inloop'))} µs"
        axes.annotate(label, (max(speedup(result), 1), row), (7, 0), textcoords="offset points", va="center", size=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlim(right=3 * max(map(speedup, results)))
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(results)), [result["name"] for result in results], size=8)
    axes.set_xlabel("speed over ONNX Runtime at its best: one thread, one event per call")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", fontsize=8, frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "inloop"}):
        figure.savefig(path, metadata={"Date": None})


def update_docs(report: Json) -> None:
    """Rewrites what stands between the pages' <!-- name --> and <!-- end --> marks."""
    entries = report["targets"] + report["extras"]
    parts = {
        "machine": tables.machine(report["machine"]),
        "headline": tables.values([entry for entry in entries if HEADLINE.fullmatch(entry["name"])]),
        "workflows": tables.values([entry for entry in entries if WORKFLOWS.fullmatch(entry["name"])]),
        "others": tables.values([entry for entry in entries if OTHERS.fullmatch(entry["name"])]),
        "summary": SUMMARY.format(*(next(e["value"] for e in entries if re.match(n, e["name"])) for n in SUMMED_UP)),
    }
    marked = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)
    for page in (DOCS / "performance.md", DOCS.parent / "README.md"):
        page.write_text(
            marked.sub(lambda mark: f"<!-- {mark[1]} -->\n{parts[mark[1]]}\n<!-- end -->", page.read_text())
        )
    draw_chart(report["cases"], DOCS / "speed.svg")
