"""Awkward arrays as values and offsets, and back."""

from __future__ import annotations

import math
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from ._events import Buffers, ColumnType, bytes_of

_EMPTY = "uint8"
"""Stands for the type of no values, since it suits any input."""


def type_of(array: Any) -> ColumnType:
    """Reads no values, so a lazy array stays so."""
    whole = kind = (array.layout.form if isinstance(array, ak.Array) else array.form).type
    depth, optional = 0, []
    while hasattr(kind, "content") and kind.parameter("__array__") not in ("string", "bytestring"):
        if isinstance(kind, ak.types.OptionType):
            optional.append(depth)
        else:
            depth += 1
        kind = kind.content
    element = _EMPTY if isinstance(kind, ak.types.UnknownType) else getattr(kind, "primitive", "")
    return ColumnType(element, depth, str(whole)[:100], tuple(optional))


def buffers_of(array: Any) -> Buffers:
    layout = array.layout
    offsets: list[NDArray[np.int64]] = []
    missing: list[NDArray[np.bool_] | None] = [None]
    while True:
        if layout.is_option:
            layout = layout.to_ByteMaskedArray(valid_when=True)
            flags = np.asarray(layout.mask.data) == 0
            missing[-1] = flags if flags.any() else None
            layout = layout.content
        elif layout.is_indexed:
            layout = layout.project()
        elif layout.is_unknown:
            return np.zeros(0, _EMPTY), offsets, missing
        elif layout.is_numpy and not layout.inner_shape:
            return bytes_of(np.asarray(layout.data)), offsets, missing
        else:
            layout = layout.to_ListOffsetArray64(False)
            offsets.append(np.ascontiguousarray(np.asarray(layout.offsets.data), np.int64))
            missing.append(None)
            layout = layout.content


def ragged_rows(values: Any, starts: NDArray[np.int64], outer: tuple[int, ...], shape: tuple[int, ...]) -> Any:
    """Rows of the shape [outer..., any length, shape...]."""
    lists = math.prod(outer)
    if lists != 1:
        starts = np.concatenate([[0], np.cumsum(np.repeat(np.diff(starts) // lists, lists))])
    items = _layout(values.reshape(len(values) // max(math.prod(shape), 1), *shape))
    layout = ak.contents.ListOffsetArray(ak.index.Index64(starts // max(math.prod(shape), 1)), items)
    for length in reversed(outer):
        layout = ak.contents.RegularArray(layout, length)
    return layout


def nest(rows: Any, offsets: list[NDArray[np.int64]], missing: list[Any], optional: set[int]) -> Any:
    """Puts rows in their events. The levels in `optional` get an option type even if nothing is missing."""
    layout = _layout(rows) if isinstance(rows, np.ndarray) else rows
    for level in reversed(range(len(missing))):
        if level < len(offsets):
            layout = ak.contents.ListOffsetArray(ak.index.Index64(offsets[level]), layout)
        if missing[level] is not None or level in optional:
            flags = np.zeros(len(layout), np.int8) if missing[level] is None else missing[level].view(np.int8)
            layout = ak.contents.ByteMaskedArray(ak.index.Index8(flags), layout, valid_when=False)
    return ak.Array(layout)


def _layout(values: NDArray[Any]) -> Any:
    if values.dtype != object:
        return ak.contents.NumpyArray(values).to_RegularArray()
    layout = ak.from_iter([*values.ravel(), ""], highlevel=False)[:-1]
    for length in reversed(values.shape[1:]):
        layout = ak.contents.RegularArray(layout, length)
    return layout
