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
    """An array taken apart: a table with a row per object, and the objects' nesting, which holds row numbers."""

    table: NDArray[Any]
    nesting: Any


def run_rows(model: Model, inputs: dict[str, Any], outputs: str | Iterable[str] | None, threads: int) -> dict[str, Any]:
    infos = {info.name: info for info in model.inputs}
    parts: dict[str, list[_Part]] = {}
    for name, value in inputs.items():
        if name not in infos:
            raise Error(f"{model.name}: there is no input {name!r}; the inputs are {list(infos)}")
        try:
            parts[name] = _take_apart(value, infos[name])
        except (TypeError, ValueError) as error:
            raise Error(f'{model.name}: input "{name}" cannot be read as rows of {infos[name]}: {error}') from error

    try:
        nestings = ak.broadcast_arrays(*(p.nesting for group in parts.values() for p in group), right_broadcast=False)
    except ValueError as error:
        raise Error(f"{model.name}: the arrays given for {list(inputs)} do not have the same objects: {error}") from error
    # Broadcasting has made an object that is missing from one array missing from all.
    numbers = (ak.to_numpy(ak.flatten(nesting, axis=None)) for nesting in nestings)
    tables = {name: _join([p.table[next(numbers)] for p in group], infos[name]) for name, group in parts.items()}
    results = model.run_rows(tables, outputs, threads)
    return {name: _nest(scores, nestings[0]) for name, scores in results.items()}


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
    is_one_value = all(length == 1 for length in row) and not _ends_in_unit_axis(array)
    return [_split(array, 0 if is_one_value else len(row))]


def _ends_in_unit_axis(array: Any) -> bool:
    size, kind = None, array.type.content
    while hasattr(kind, "content"):
        size, kind = size if isinstance(kind, ak.types.OptionType) else getattr(kind, "size", None), kind.content
    return size == 1


def _split(array: Any, row_rank: int) -> _Part:
    if array.ndim <= row_rank:
        raise ValueError(f"{array.type} has too few axes")
    tables = []

    def number(layout: Any, depth: int, **_: Any) -> Any:
        if depth != array.ndim - row_rank or layout.is_option:
            return None
        tables.append(ak.to_numpy(layout, allow_missing=False))
        return ak.contents.NumpyArray(np.arange(layout.length))

    nesting = ak.transform(number, ak.to_packed(array), numpy_to_regular=True)
    if tables[0].dtype.names:
        raise ValueError(f"{array.type} holds records where numbers should be")
    return _Part(tables[0], nesting)


def _join(columns: list[NDArray[Any]], info: ValueInfo) -> NDArray[Any]:
    table = columns[0] if len(columns) == 1 else np.stack(columns, axis=1)
    row = _row_shape(info)
    fixed = [length for length in row if isinstance(length, int)]
    # With no objects there may be no telling the array's type, or the length of its rows.
    if len(table) == 0 and len(fixed) == len(row) and table.shape[1:] in ((), (0,) * len(row)):
        return np.empty((0, *fixed), np.bool_)
    if len(columns) > 1 and len(fixed) == len(row) and math.prod(fixed) == len(columns):
        return table.reshape(len(table), *fixed)
    return table


def _nest(scores: NDArray[Any], nesting: Any) -> Any:
    """Puts the rows of `scores` in the places of the objects. A row of one value becomes that value."""
    if math.prod(scores.shape[1:]) == 1:
        scores = scores.reshape(len(scores))
    rows = ak.to_layout(scores.astype(str) if scores.dtype == object else scores)
    return ak.transform(lambda layout, **_: rows if layout.is_numpy else None, ak.to_packed(nesting))
