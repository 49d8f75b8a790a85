"""A model's scores for arrays of events."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np

from . import rdf
from ._column import library_of
from ._core import Error, Model, _Scorer
from ._display import Explanation
from ._events import Events
from ._progress import Progress
from ._request import Columns, ColumnsLike, Formula, ModelLike, Output, OutputsLike, Per, Request, load_models, request


def score(
    events: Any,
    model: ModelLike | Sequence[ModelLike],
    columns: ColumnsLike = None,
    *,
    output: str | OutputsLike | None = None,
    index: int | None = None,
    label: str | int | None = None,
    per: Per = "auto",
    fold: Formula | None = None,
    where: str | None = None,
    otherwise: float = math.nan,
    threads: int = 1,
) -> Any:
    """The scores that `inloop.rdf.define` gives for the same arguments, as an array.

    `events` maps names to arrays: Awkward records, coffea's events, a dict, pandas, Polars, Arrow, or uproot's TTree
    or RNTuple. dask-awkward gives a lazy result. The result is an Awkward array if the columns are, or if it is
    jagged, and else a NumPy array. With `output={name: output}`, it is records or a dict. `threads=0` uses every core.
    A long call shows its progress in a terminal or a notebook.
    """
    wanted = _request(columns, output, index, label, per, fold, where, otherwise)
    models = load_models(model)
    bound = Bound(Events(events), wanted, models)
    if bound.is_lazy:
        from . import _lazy

        return _lazy.score(bound, wanted, models, isinstance(output, Mapping), threads)
    return together(bound.score(threads, shows_progress=True), isinstance(output, Mapping), bound.events.is_awkward)


def explain(
    events: Any,
    model: ModelLike | Sequence[ModelLike],
    columns: ColumnsLike = None,
    *,
    output: str | OutputsLike | None = None,
    index: int | None = None,
    label: str | int | None = None,
    per: Per = "auto",
    fold: Formula | None = None,
    where: str | None = None,
    otherwise: float = math.nan,
) -> str:
    """What `score` would do with these arguments, in words; or `define`, if `events` is an RDataFrame."""
    wanted = _request(columns, output, index, label, per, fold, where, otherwise)
    if rdf._is_frame(events):
        return Explanation(rdf._describe(events, wanted, load_models(model)))
    return Explanation(Bound(Events(events), wanted, load_models(model)).scorer.describe())


def _request(
    columns: ColumnsLike, output: str | OutputsLike | None, index: int | None, label: str | int | None, *rest: Any
) -> Request:
    if isinstance(output, Mapping):
        return request(output, columns, Output(index=index, label=label), *rest)
    return request("score", columns, Output(output, index=index, label=label), *rest)


def together(scores: dict[str, Any], by_name: bool, as_records: bool) -> Any:
    if not by_name:
        return scores["score"]
    if not as_records:
        return scores
    import awkward as ak

    return ak.zip(scores, depth_limit=1)


class Bound:
    """A plan, and the events that it was made for."""

    def __init__(self, events: Events, wanted: Request, models: list[Model]) -> None:
        self.events = events
        self._names = list(wanted.outputs)
        self._model = models[0].name if models else ""
        _refuse_numbers_as_names(events, wanted)
        self.scorer = _Scorer(wanted, models, events)
        self.columns = {name: column for name in self.scorer.columns if (column := events.find(name)) is not None}
        self.is_lazy = any(library_of(column.array) == "dask_awkward" for column in self.columns.values())

    def score(self, threads: int, shows_progress: bool = False) -> dict[str, Any]:
        if not isinstance(threads, numbers.Integral) or threads < 0:
            raise Error(f"threads cannot be {threads!r}")
        count = self.events.count(self.columns)
        buffers = [column.buffers() for column in self.columns.values()]
        threads = min(threads or len(os.sched_getaffinity(0)), count)
        with closing(Progress(shows_progress)) as progress:

            def piece(first: int, end: int) -> Any:
                return self.scorer.score(buffers, first, end, lambda events: progress.add(events, count))

            if threads <= 1:
                return self._arrays(*piece(0, count))
            # Several pieces each, so that the threads end together, and small ones, so that Ctrl-C is soon heard.
            step = min(-(-count // (4 * threads)), 16384)
            with ThreadPoolExecutor(threads) as pool:
                pieces = list(pool.map(lambda i: piece(i, min(i + step, count)), range(0, count, step)))
        return self._arrays(*_joined(pieces))

    def _arrays(self, offsets: list[Any], missing: list[Any], outputs: list[Any]) -> dict[str, Any]:
        is_plain = not (self.events.is_awkward or offsets or missing[0] is not None)
        typed = self.columns.values() if self.events.is_awkward else ()
        optional = {level for column in typed for level in column.optional}
        arrays = {}
        for name, (ragged, outer, shape), (given, starts) in zip(self._names, self.scorer.shapes, outputs):
            values = np.array(given, object) if isinstance(given, list) else given
            if shape and not ragged:
                if np.any(np.diff(starts) != math.prod(shape)):
                    raise Error(f'{self._model}: "{name}" was taken to have the shape {shape}, but some rows differ')
                values = values.reshape(len(starts) - 1, *shape)
            if is_plain and not ragged:
                arrays[name] = values
                continue
            from . import _awkward

            rows = _awkward.ragged_rows(values, starts, outer, shape) if ragged else values
            arrays[name] = _awkward.nest(rows, offsets, missing, optional)
        return arrays


def _refuse_numbers_as_names(events: Events, wanted: Request) -> None:
    """pandas names columns 0, 1, ... by default, and here a number is a constant."""
    numbered = {f"({name})": name for name in events.table.keys if isinstance(name, numbers.Integral)}
    for spec in wanted.inputs.values():
        for formula in numbered.keys() & set(spec.names if isinstance(spec, Columns) else ()):
            raise Error(f"{numbered[formula]} could be a constant or the column of that name; give a name as text")


def _joined(pieces: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
    """The results of consecutive ranges of events, as those of one."""

    def offsets(parts: Sequence[Any]) -> Any:
        return np.cumsum(np.concatenate([[0], *map(np.diff, parts)])) if len(parts[0]) else parts[0]

    def values(parts: Sequence[Any]) -> Any:
        return [item for part in parts for item in part] if isinstance(parts[0], list) else np.concatenate(parts)

    def flags(level: int) -> Any:
        if all(piece[1][level] is None for piece in pieces):
            return None
        return np.concatenate([np.zeros(size(p, level), bool) if p[1][level] is None else p[1][level] for p in pieces])

    def size(piece: Any, level: int) -> int:
        if level < len(piece[0]):
            return len(piece[0][level]) - 1
        first, starts = piece[2][0]
        return len(starts) - 1 if len(starts) else len(first)

    by_level, missing, by_output = zip(*pieces)
    return (
        [offsets(parts) for parts in zip(*by_level)],
        [flags(level) for level in range(len(missing[0]))],
        [(values([v for v, _ in parts]), offsets([s for _, s in parts])) for parts in zip(*by_output)],
    )
