"""Awkward arrays as values and offsets, and back."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from ._column import Buffers, Column, are_own_codes, bytes_of

_EMPTY = "uint8"
"""Stands for the type of no values, since it suits any input."""
_TEXT = ("string", "bytestring")


def column_of(array: Any) -> Column:
    """Reads no values but those of categories, and none of a lazy array."""
    if not hasattr(array, "__len__"):
        raise ValueError("it is one record")
    if not isinstance(array, ak.Array):
        return replace(column_of(ak.Array(array.form.length_zero_array())), array=array)
    text = str(array.layout.form.type)
    found: dict[str, Any] = {}
    if not array.fields and any(word in text for word in ("string", "bytes", "categorical", "union")):
        array = ak.Array(_as_numbers(array.layout, found))
    kind = array.layout.form.type
    depth, optional = 0, []
    while hasattr(kind, "content") and kind.parameter("__array__") not in _TEXT:
        if isinstance(kind, ak.types.OptionType):
            optional.append(depth)
        else:
            depth += 1
        kind = kind.content
    element = _EMPTY if isinstance(kind, ak.types.UnknownType) else getattr(kind, "primitive", "")
    return Column(array, element, depth, text[:100], tuple(optional), **found)


def _as_numbers(layout: Any, found: dict[str, Any]) -> Any:
    """Merges unions, and numbers the strings. `found` gets the fields of a Column that tell of categories."""
    if layout.is_union:
        merged = layout.simplified(layout.tags, layout.index, layout.contents, mergebool=True)
        return merged if merged.is_union else _as_numbers(merged, found)
    if layout.parameter("__array__") in _TEXT:
        strings, codes = np.unique(ak.to_numpy(layout), return_inverse=True)
        found["strings"] = strings.tolist()
        return ak.contents.NumpyArray(codes)
    if not hasattr(layout, "content"):
        return layout
    content = _as_numbers(layout.content, found)
    if layout.parameter("__array__") == "categorical":
        found.update(is_category=True, has_own_codes=are_own_codes(np.ma.filled(ak.to_numpy(content), 0)))
    if layout.is_indexed:
        return layout.simplified(layout.index, content)
    return layout.copy(content=content)


def buffers_of(array: Any) -> Buffers:
    layout = array.layout
    offsets: list[NDArray[np.int64]] = []
    missing: list[NDArray[np.bool_] | None] = [None]
    while True:
        if layout.is_option:
            flags = np.ascontiguousarray(np.asarray(layout.mask_as_bool(valid_when=False)))
            missing[-1] = flags if flags.any() else None
            if layout.content.is_unknown:
                return np.zeros(len(flags), _EMPTY), offsets, missing
            layout = (layout.to_ByteMaskedArray(True) if layout.is_indexed else layout).content
        elif layout.is_indexed:
            layout = layout.project()
        elif layout.is_unknown:
            return np.zeros(0, _EMPTY), offsets, missing
        elif layout.is_numpy and not layout.inner_shape:
            return bytes_of(np.asarray(layout.data)), offsets, missing
        else:
            layout = (layout.to_RegularArray() if layout.is_numpy else layout).to_ListOffsetArray64(False)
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
