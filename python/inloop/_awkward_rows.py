"""Model.run_rows on Awkward arrays: they are given names, and become the columns of a score()."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np

from . import _nesting
from ._arrays import row_shape
from ._bound import Bound
from ._core import Error, Model, ValueInfo
from ._events import Events
from ._frames import as_features
from ._parts import Columns
from ._recipe import Recipe

_LEVELS = 2
"""Of nesting within an event, that a column can have."""


@dataclass
class _Column:
    array: Any
    row: tuple[int, ...] | None = None
    """Unless each value is a feature, its innermost axis holds a row: of this shape, or of the input's own if empty."""


def run_rows(
    model: Model, inputs: dict[str, Any], outputs: str | Iterable[str] | None, threads: int, per: Any
) -> dict[str, Any]:
    names = [outputs] if isinstance(outputs, str) else list(outputs or (info.name for info in model.outputs))
    specs, columns = {}, {}
    try:
        for name, value in inputs.items():
            own = {f"{name}[{i}]": column for i, column in enumerate(_columns_of(model, name, value))}
            specs[name] = Columns(list(own), _more={"row_shape": next((c.row for c in own.values()), None)})
            columns.update(own)
        recipe = Recipe(model, specs, output={name: name for name in names}, per=per)
        return _score(recipe, columns, threads)
    except (TypeError, ValueError) as error:
        expected = ", ".join(str(model._input(name)) for name in inputs)
        raise Error(f"{model.name}: the arrays are not one set of objects with rows of {expected}: {error}") from error


def _columns_of(model: Model, name: str, value: Any) -> list[_Column]:
    """A list has one array for each feature, and so have records."""
    if not isinstance(value, ak.Array):
        value = as_features(model, name, value)
    elif value.fields:
        value = [value[value.fields[place]] for place in model._places(name, value.fields)]
    if isinstance(value, (list, tuple)):
        return [_Column(ak.Array([column] if np.isscalar(column) else column)) for column in value]
    info = model._input(name)
    is_shared = any(name == other.name for other in model.inputs_with_defaults) and not isinstance(value, ak.Array)
    return _rows_in(ak.Array(np.array(value, ndmin=len(row_shape(info)) + 1) if is_shared else value), info)


def _rows_in(array: Any, info: ValueInfo) -> list[_Column]:
    """Of a lone array, whose innermost axes are a row."""
    row = row_shape(info)
    if not row or (all(length == 1 for length in row) and _last_regular_length(array) != 1):
        return [_Column(array)]
    if array.ndim <= len(row):
        raise ValueError(f"{array.type} has too few axes")
    fixed = [length for length in row if isinstance(length, int)]
    is_pinned = len(row) - len(fixed) > 1
    lengths = []
    for axis, length in enumerate(row, array.ndim - len(row)):
        found = ak.drop_none(ak.ravel(ak.num(array, axis=axis)))
        lengths.append(length if isinstance(length, int) else int(found[0]) if len(found) else 1)
        if (is_pinned or isinstance(length, int)) and ak.any(found != lengths[-1]):
            raise ValueError(f"axis {axis} of {array.type} must have the length {lengths[-1]}")
        if ak.any(ak.is_none(array, axis=axis), axis=None):
            raise ValueError("a value within a row is missing")
    for _ in row[1:]:
        array = ak.flatten(array, axis=-1)
    # Only as features can the objects of [n, F] turn out to be a set.
    if len(fixed) == len(row) and (len(row) == 1 or math.prod(fixed) == 1):
        return [_Column(array[..., feature]) for feature in range(math.prod(fixed))]
    return [_Column(array, tuple(lengths) if is_pinned else ())]


def _score(recipe: Recipe, columns: dict[str, _Column], threads: int) -> dict[str, Any]:
    _broadcast_ones(list(columns.values()))
    arrays, places = [column.array for column in columns.values()], None
    if (outer := max(array.ndim for array in arrays) - 1 - _LEVELS) > 0:
        ranks = [max(column.array.ndim - 1 - outer, column.row is not None) for column in columns.values()]
        arrays, places = _nesting.flatten(list(map(_nesting.split, arrays, ranks)))
    bound = Bound(Events(dict(zip(columns, arrays))), recipe)
    results = bound.scores(threads)
    deepest = max(arrays, key=lambda array: array.ndim)
    for name, scores in results.items():
        for axis, length in enumerate(_regular_lengths(deepest)[: bound.scorer.row_depth], 1):
            if length is not None and len(scores) and ak.all(ak.num(scores, axis=axis) == length, axis=None):
                results[name] = ak.to_regular(results[name], axis)
        if any(info.name == name and str(info.dtype) == "float16" for info in recipe.models[0].outputs):
            results[name] = ak.values_astype(results[name], np.float16)
    return {name: got if places is None else _nesting.nest(got.layout, places) for name, got in results.items()}


def _broadcast_ones(columns: list[_Column]) -> None:
    """As in Awkward itself, one event stands for all, and a regular axis of length 1 for any."""
    events = next((len(column.array) for column in columns if len(column.array) != 1), 1)
    has_lists = any(c.array.ndim > 1 and _last_regular_length(c.array) != 1 for c in columns if c.row is None)
    for column in columns:
        if has_lists and column.row is None and column.array.ndim > 1 and _last_regular_length(column.array) == 1:
            column.array = column.array[..., 0]
        if len(column.array) == 1:
            column.array = column.array[np.zeros(events, np.int64)]


def _regular_lengths(array: Any) -> list[int | None]:
    """For each axis after the first; None for a jagged one."""
    lengths, kind = [], array.type.content
    while hasattr(kind, "content") and kind.parameter("__array__") not in ("string", "bytestring"):
        if not isinstance(kind, ak.types.OptionType):
            lengths.append(getattr(kind, "size", None))
        kind = kind.content
    return lengths


def _last_regular_length(array: Any) -> int | None:
    return next(reversed(_regular_lengths(array)), None)
