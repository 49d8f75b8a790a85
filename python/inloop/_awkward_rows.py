"""Model.run_rows on Awkward arrays, which become the columns of a score()."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from . import _awkward
from ._core import Error, Model, ValueInfo
from ._events import Events
from ._frames import as_features
from ._request import Columns, Mask, Output, Request
from ._rows import row_shape
from ._score import Bound

_LEVELS = 2
"""Of nesting within an event, that the scorer takes."""


@dataclass
class _Column:
    array: Any
    row_axes: int = 0
    """How many of its innermost axes belong to one row."""


@dataclass
class _Part:
    """An array taken apart: its objects in one flat array, and their nesting, which holds their positions there."""

    objects: Any
    nesting: Any


def run_rows(
    model: Model, inputs: dict[str, Any], outputs: str | Iterable[str] | None, threads: int, per: str
) -> dict[str, Any]:
    infos = {info.name: info for info in model.inputs}
    for name in inputs.keys() - infos.keys():
        raise Error(f"{model.name}: there is no input {name!r}; the inputs are {list(infos)}")
    names = [outputs] if isinstance(outputs, str) else list(outputs or (info.name for info in model.outputs))
    inputs = {name: _in_order(model, name, value) for name, value in inputs.items()}
    try:
        if not all(_takes_columns(infos[name]) for name in inputs):
            if per != "auto":
                raise ValueError("per needs inputs of numbers, with at most one ragged axis")
            return _run_tables(model, inputs, infos, names, threads)
        columns = {name: _columns_of(value, infos[name]) for name, value in inputs.items()}
        return _run_columns(model, columns, names, threads, per)
    except (TypeError, ValueError) as error:
        expected = ", ".join(str(infos[name]) for name in inputs)
        raise Error(f"{model.name}: the arrays are not one set of objects with rows of {expected}: {error}") from error


def _in_order(model: Model, name: str, value: Any) -> Any:
    if not isinstance(value, ak.Array):
        return as_features(model, name, value)
    return [value[value.fields[place]] for place in model._places(name, value.fields)] if value.fields else value


def _takes_columns(info: ValueInfo) -> bool:
    return str(info.dtype) not in ("string", "object") and sum(not isinstance(n, int) for n in row_shape(info)) <= 1


def _features_of(value: Any) -> list[Any] | None:
    """A list has one array per feature."""
    if isinstance(value, (list, tuple)):
        return [ak.Array([column] if np.isscalar(column) else column) for column in value]
    return None


def _row_rank(array: Any, info: ValueInfo) -> int:
    """How many of the innermost axes of a lone array are a row."""
    row = row_shape(info)
    return 0 if all(length == 1 for length in row) and _last_regular_length(array) != 1 else len(row)


def _columns_of(value: Any, info: ValueInfo) -> list[_Column]:
    if (features := _features_of(value)) is not None:
        return [_Column(array) for array in features]
    array = ak.Array(value)
    rank = _row_rank(array, info)
    if rank == 0:
        return [_Column(array)]
    if array.ndim <= rank:
        raise ValueError(f"{array.type} has too few axes")
    row = row_shape(info)
    for axis, length in enumerate(row, array.ndim - rank):
        if isinstance(length, int) and ak.any(ak.num(array, axis=axis) != length, axis=None):
            raise ValueError(f"axis {axis} of {array.type} must have the length {length}")
        if ak.any(ak.is_none(array, axis=axis), axis=None):
            raise ValueError("a value within a row is missing")
    for _ in range(rank - 1):
        array = ak.flatten(array, axis=-1)
    # Only as features can the objects of [n, F] turn out to be a set.
    fixed = [length for length in row if isinstance(length, int)]
    if len(fixed) == rank and (rank == 1 or math.prod(fixed) == 1):
        return [_Column(array[..., feature]) for feature in range(math.prod(fixed))]
    return [_Column(array, 1)]


def _run_columns(
    model: Model, inputs: dict[str, list[_Column]], names: list[str], threads: int, per: str
) -> dict[str, Any]:
    labels = {name: [f"{name}[{i}]" for i in range(len(columns))] for name, columns in inputs.items()}
    columns = [column for group in inputs.values() for column in group]
    if not columns:
        raise ValueError("there are none")
    _broadcast_ones(columns)
    arrays, places = [column.array for column in columns], None
    if (outer := max(array.ndim for array in arrays) - 1 - _LEVELS) > 0:
        arrays, places = _flatten([_split(c.array, max(c.array.ndim - 1 - outer, c.row_axes)) for c in columns])
    events = Events(dict(zip((label for group in labels.values() for label in group), arrays)))
    specs: dict[str, Columns | Mask] = {name: Columns(group) for name, group in labels.items()}
    bound = Bound(events, Request({name: Output(name) for name in names}, specs, per), [model])
    results = bound.score(threads)
    deepest = max(arrays, key=lambda array: array.ndim)
    for name, scores in results.items():
        for axis, length in enumerate(_regular_lengths(deepest)[: bound.scorer.row_depth], 1):
            if length is not None and len(scores) and ak.all(ak.num(scores, axis=axis) == length, axis=None):
                results[name] = ak.to_regular(results[name], axis)
        if any(info.name == name and str(info.dtype) == "float16" for info in model.outputs):
            results[name] = ak.values_astype(results[name], np.float16)
    return results if places is None else {name: _nest(scores.layout, places) for name, scores in results.items()}


def _broadcast_ones(columns: list[_Column]) -> None:
    """As in Awkward itself, one event stands for all, and a regular axis of length 1 for any."""
    events = next((len(column.array) for column in columns if len(column.array) != 1), 1)
    has_lists = any(c.array.ndim > 1 and _last_regular_length(c.array) != 1 for c in columns if not c.row_axes)
    for column in columns:
        if has_lists and not column.row_axes and column.array.ndim > 1 and _last_regular_length(column.array) == 1:
            column.array = column.array[..., 0]
        if len(column.array) == 1:
            column.array = column.array[np.zeros(events, np.int64)]


def _run_tables(
    model: Model, inputs: dict[str, Any], infos: dict[str, ValueInfo], names: list[str], threads: int
) -> dict[str, Any]:
    """Strings and rows with several open axes cannot be columns, so each object is a row of a NumPy table."""
    groups = {}
    for name, value in inputs.items():
        features = _features_of(value)
        lone = [] if features is not None else [_split(ak.Array(value), _row_rank(ak.Array(value), infos[name]))]
        groups[name] = lone or [_split(array, 0) for array in features or ()]
    arrays, places = _flatten([part for group in groups.values() for part in group])
    flat = (ak.to_numpy(array, allow_missing=False) for array in arrays)
    tables = {name: [next(flat) for _ in group] for name, group in groups.items()}
    joined = {name: parts[0] if len(parts) == 1 else np.stack(parts, axis=1) for name, parts in tables.items()}
    results = {}
    for name, scores in model.run_rows(joined, names, threads).items():
        rows = scores.reshape(len(scores)) if math.prod(scores.shape[1:]) == 1 else scores
        results[name] = _nest(_awkward.nest(rows, [], [None], set()).layout, places)
    return results


def _regular_lengths(array: Any) -> list[int | None]:
    """For each axis after the first; None for a jagged one."""
    lengths, kind = [], array.type.content
    while hasattr(kind, "content"):
        if not isinstance(kind, ak.types.OptionType):
            lengths.append(getattr(kind, "size", None))
        kind = kind.content
    return lengths


def _last_regular_length(array: Any) -> int | None:
    return next(reversed(_regular_lengths(array)), None)


def _split(array: Any, row_rank: int) -> _Part:
    if array.ndim <= row_rank or array.fields:
        raise ValueError(f"{array.type} has too few axes, or records where numbers should be")
    found = []

    def number(layout: Any, depth: int, **_: Any) -> Any:
        if depth != array.ndim - row_rank or layout.is_option:
            return None
        found.append(ak.Array(layout))
        return ak.contents.NumpyArray(np.arange(layout.length))

    nesting = ak.transform(number, array, numpy_to_regular=True)
    if len(found) != 1:
        raise ValueError(f"{array.type} mixes several types")
    return _Part(found[0], nesting)


def _flat(nesting: Any) -> NDArray[np.int64]:
    return np.asarray(ak.to_numpy(ak.flatten(nesting, axis=None)), np.int64)


def _flatten(parts: list[_Part]) -> tuple[list[Any], _Part]:
    """The objects of each part, broadcast to one nesting. One that is missing from any is missing from all."""
    jagged = (ak.from_regular(p.nesting, axis=None) if len(parts) > 1 else p.nesting for p in parts)
    nestings = ak.broadcast_arrays(*jagged, right_broadcast=False)
    return [part.objects[_flat(nesting)] for part, nesting in zip(parts, nestings)], _split(nestings[0], 0)


def _nest(rows: Any, places: _Part) -> Any:
    """Puts the rows of a layout in the places of the objects."""
    # A slice keeps objects that it no longer shows, and those take any row.
    shown = _flat(places.nesting)
    index = np.zeros(len(places.objects), np.int64)
    index[shown] = np.arange(len(shown))
    source = rows if len(rows) else rows.form.length_one_array()
    placed = ak.to_packed(ak.Array(source)[index]).layout
    return ak.transform(lambda layout, **_: placed if layout.is_numpy else None, places.nesting)
