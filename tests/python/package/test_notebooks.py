"""What a notebook shows: models, plans and progress; and the example notebook itself."""

import io
import sys

import numpy as np
import pytest

import inloop
import small_models as small
from inloop import _progress
from installs import CHECKOUT


def test_the_notebook_runs(root, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(CHECKOUT / "examples" / "training_to_histogram.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = "".join(each.get("text/html", "") for each in shown)
    assert "on the native engine" in pages and "<pre>Each event is scored" in pages
    assert any("image/png" in each for each in shown)


def test_names_stay_text():
    model = small.proto("(float[n, 1] x) => (float[n, 1] y) { y = Neg(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "<b>x"
    model = inloop.Model(model.SerializeToString())
    plan = inloop.explain({"<i>": [1.0]}, model, ["<i>"])
    assert "&lt;b&gt;x" in model._repr_html_() and "float32[n, 1]" in model._repr_html_()
    assert "&lt;i&gt;" in plan._repr_html_() and repr(plan) == plan


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("is_terminal", "seconds", "is_shown"), [(True, 0, True), (False, 0, False), (True, 60, False)]
)
def test_progress_of_score(monkeypatch, threads, is_terminal, seconds, is_shown):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(_progress, "_FIRST_SECONDS", seconds)
    inloop.score({"a": np.ones(50_000)}, small.number(1), ["a"], threads=threads)
    assert stream.getvalue().endswith("#] 50,000 of 50,000 events\n") if is_shown else not stream.getvalue()


def test_progress_of_apply(root, monkeypatch, tmp_path):
    root.RDataFrame(2000).Define("a", "1.f").Snapshot("Events", str(tmp_path / "in.root"))
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(_progress, "_FIRST_SECONDS", 0)
    inloop.apply(small.number(1), tmp_path / "in.root", tmp_path / "out.root", ["a"])
    assert stream.getvalue().endswith("2,000 of 2,000 events\n")
