"""Model.run_rows on Awkward arrays: each object is a row, and the scores keep the objects' nesting."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from ._core import Error, Model, ValueInfo


@dataclass
class _Part:
    """An array taken apart: its objects in one flat array, and their nesting, which holds their positions there."""

    objects: Any
    nesting: Any


def run_rows(model: Model, inputs: dict[str, Any], outputs: str | Iterable[str] | None, threads: int) -> dict[str, Any]:
    infos = {info.name: info for info in model.inputs}
    for name in inputs.keys() - infos.keys():
        raise Error(f"{model.name}: there is no input {name!r}; the inputs are {list(infos)}")
    try:
        parts = {name: _take_apart(value, infos[name]) for name, value in inputs.items()}
        # This also makes an object that is missing from one array missing from all.
        nestings = ak.broadcast_arrays(*(p.nesting for group in parts.values() for p in group), right_broadcast=False)
        positions = map(_flat, nestings)
        tables = {
            name: _join([ak.to_numpy(p.objects[next(positions)], allow_missing=False) for p in group], infos[name])
            for name, group in parts.items()
        }
    except (TypeError, ValueError) as error:
        expected = ", ".join(str(infos[name]) for name in inputs)
        raise Error(f"{model.name}: the arrays are not one set of objects with rows of {expected}: {error}") from error
    places = _split(nestings[0], 0)
    return {name: _nest(scores, places) for name, scores in model.run_rows(tables, outputs, threads).items()}


def _row_shape(info: ValueInfo) -> tuple[int | str | None, ...]:
    shape = (None, None) if info.shape is None else info.shape
    has_batch_axis = bool(shape) and (shape[0] == 1 or not isinstance(shape[0], int))
    return shape[1:] if has_batch_axis else shape


def _take_apart(value: Any, info: ValueInfo) -> list[_Part]:
    """Records and lists of arrays have one array per feature. Any other array ends in the axes of a row."""
    if isinstance(value, ak.Array) and value.fields:
        value = ak.unzip(value)
    if isinstance(value, (list, tuple)):
        return [_split(ak.Array([column] if np.isscalar(column) else column), 0) for column in value]
    array = ak.Array(value)
    row = _row_shape(info)
    is_one_value = all(length == 1 for length in row) and _last_regular_length(array) != 1
    return [_split(array, 0 if is_one_value else len(row))]


def _last_regular_length(array: Any) -> int | None:
    length, kind = None, array.type.content
    while hasattr(kind, "content"):
        if not isinstance(kind, ak.types.OptionType):
            length = getattr(kind, "size", None)
        kind = kind.content
    return length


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


def _join(columns: list[NDArray[Any]], info: ValueInfo) -> NDArray[Any]:
    table = columns[0] if len(columns) == 1 else np.stack(columns, axis=1)
    row = _row_shape(info)
    fixed = [length for length in row if isinstance(length, int)]
    if len(fixed) != len(row):
        return table
    if len(columns) > 1 and math.prod(fixed) == len(columns):
        table = table.reshape(len(table), *fixed)
    # With no objects, Awkward may know neither their type nor the length of their rows. Bool converts to any type.
    if len(table) == 0:
        return np.empty((0, *fixed) if 0 in table.shape[1:] else table.shape, np.bool_)
    return table


def _nest(scores: NDArray[Any], places: _Part) -> Any:
    """Puts the rows of `scores` in the places of the objects. A row of one value becomes that value."""
    if math.prod(scores.shape[1:]) == 1:
        scores = scores.reshape(len(scores))
    if scores.dtype == object:
        scores = scores.astype(str)
    # A slice keeps objects that it no longer shows, and those have no score.
    rows = np.zeros((len(places.objects), *scores.shape[1:]), scores.dtype)
    rows[_flat(places.nesting)] = scores
    return ak.transform(lambda layout, **_: ak.to_layout(rows) if layout.is_numpy else None, places.nesting)
