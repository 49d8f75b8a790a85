"""A recipe's plan for some events, and their scores as arrays."""

from __future__ import annotations

import math
from contextlib import closing
from typing import Any

import numpy as np

from ._column import library_of
from ._core import Error, _Scorer
from ._events import Events
from ._progress import Progress
from ._readers import buffers_of
from ._recipe import Recipe


class Bound:
    def __init__(self, events: Events, recipe: Recipe) -> None:
        self.events = events
        self.recipe = recipe
        self.scorer = _Scorer(recipe._spec, events)
        self.columns = {name: column for name in self.scorer.columns if (column := events.find(name)) is not None}
        self.is_lazy = any(library_of(column.array) == "dask_awkward" for column in self.columns.values())

    def result(self, threads: int, shows_progress: bool = False) -> Any:
        """One array; or, if the recipe names its results, records or a dict."""
        scores = self.scores(threads, shows_progress)
        if not self.recipe._spec.names_outputs:
            return next(iter(scores.values()))
        if not self.events.is_awkward:
            return scores
        import awkward as ak

        return ak.zip(scores, depth_limit=1)

    def scores(self, threads: int, shows_progress: bool = False) -> dict[str, Any]:
        count = self.events.count(self.columns)
        buffers = [buffers_of(column) for column in self.columns.values()]
        with closing(Progress(shows_progress)) as progress:
            return self._arrays(*self.scorer.score(buffers, count, threads, lambda events: progress.add(events, count)))

    def _arrays(self, offsets: list[Any], missing: list[Any], outputs: list[Any]) -> dict[str, Any]:
        typed = self.columns.values() if self.events.is_awkward else ()
        optional = {level for column in typed for level in column.optional}
        arrays = {}
        for (name, depth, ragged, outer, shape), (given, starts) in zip(self.scorer.new_columns, outputs):
            values = np.array(given, object) if isinstance(given, list) else given
            if shape and not ragged:
                if np.any(np.diff(starts) != math.prod(shape)):
                    model = self.recipe.models[0].name
                    raise Error(f'{model}: "{name}" was taken to have the shape {shape}, but some rows differ')
                values = values.reshape(len(starts) - 1, *shape)
            if not (self.events.is_awkward or depth or ragged or missing[0] is not None):
                arrays[name] = values
                continue
            from . import _awkward

            rows = _awkward.ragged_rows(values, starts, outer, shape) if ragged else values
            arrays[name] = _awkward.nest(rows, offsets[:depth], missing[: depth + 1], optional)
        return arrays
