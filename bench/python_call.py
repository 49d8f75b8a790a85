"""A call from Python, beside the onnxruntime package's, and a million rows through run_rows."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import inloop
from suite.case import Json, plain_session
from suite.generated import perceptron
from suite.script import report
from suite.targets import figure


def best_seconds(calls: list[Callable[[Any], object]], arguments: list[Any], rounds: int) -> list[float]:
    """Per call, over rounds in which the contenders take turns."""
    best = [np.inf] * len(calls)
    for _ in range(rounds):
        for i, call in enumerate(calls):
            start = time.perf_counter()
            for argument in arguments:
                call(argument)
            best[i] = min(best[i], (time.perf_counter() - start) / len(arguments))
    return best


def measure() -> Iterator[Json]:
    with tempfile.TemporaryDirectory() as folder:
        path = perceptron(16, 32, 32, 1).case(Path(folder), "model", "dense").model
        model, session = inloop.Model(path), plain_session(path)
    name = model.outputs[0].name
    table = np.random.default_rng(0).normal(0, 1, (1_000_000, 16)).astype(np.float32)
    events = [{"x": row[None]} for row in table[:1000]]
    expected = np.concatenate([session.run(None, event)[0] for event in events])
    np.testing.assert_allclose(np.concatenate([model.run(event)[name] for event in events]), expected, atol=1e-5)
    np.testing.assert_allclose(model.run_rows(table)[name][:1000], expected, atol=1e-5)

    ours, theirs = best_seconds([lambda event: model.run(event), lambda event: session.run(None, event)], events, 50)
    yield figure("Python, one row of 16-32-32-1: inloop", 1e6 * ours, "µs")
    yield figure("Python, one row of 16-32-32-1: the onnxruntime package", 1e6 * theirs, "µs")
    yield figure("Python, one row: inloop over the onnxruntime package", ours / theirs, at_most=1 / 3)
    one, two = best_seconds([model.run_rows, lambda rows: model.run_rows(rows, threads=2)], [table], 5)
    yield figure("run_rows, a million rows of 16-32-32-1: one thread", 1e3 * one, "ms")
    yield figure("run_rows, a million rows of 16-32-32-1: two threads", 1e3 * two, "ms")


if __name__ == "__main__":
    report(__doc__, measure)
