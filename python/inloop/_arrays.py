"""The slow paths of reading a caller's value. `label` names the model and the input, for errors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Error, ValueInfo


def plain(label: str, value: ArrayLike) -> NDArray[Any]:
    """Returns an array in this machine's alignment and byte order. Strings come as an array of objects."""
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise Error(f"{label} has masked values; fill them first")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise Error(f"{label} is not a rectangular array (run_rows takes jagged ones): {error}") from error
    if array.dtype.kind in "USTO":
        for item in array.flat:
            if not isinstance(item, (str, bytes)):
                raise Error(f"{label} holds a {type(item).__name__}, but an array of objects may hold only strings")
        return array.astype(object)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        raise Error(f"{label} has the unsupported type {array.dtype}")
    if array.size == 0 and isinstance(value, (list, tuple)):
        return array.astype(np.bool_)  # An empty list has no type of its own, and bool converts to any number.
    dtype = np.dtype(f"{array.dtype.kind}{min(array.itemsize, 8)}")
    in_place = array.flags.aligned and all(stride % array.itemsize == 0 for stride in array.strides)
    return array.astype(dtype, copy=not in_place)


def row_shape(info: ValueInfo) -> tuple[int | str | None, ...]:
    shape = (None, None) if info.shape is None else info.shape
    has_batch_axis = bool(shape) and (shape[0] == 1 or not isinstance(shape[0], int))
    return shape[1:] if has_batch_axis else shape


def sequence_parts(label: str, value: object) -> list[Any]:
    if not isinstance(value, (list, tuple)):
        raise Error(f"{label} is a sequence, so it expects a list of arrays, got {type(value).__name__}")
    return list(value)


def map_parts(label: str, value: object) -> list[Any]:
    if not isinstance(value, Mapping):
        raise Error(f"{label} is a map, so it expects a dict, got {type(value).__name__}")
    return [list(value.keys()), list(value.values())]


def sparse_parts(label: str, value: Any) -> list[Any]:
    """The shape, the ascending row-major positions and the values, of a SciPy sparse array or of a dense one."""
    if not hasattr(value, "tocoo"):
        dense = plain(label, value)
        return [np.array(dense.shape, np.int64), np.flatnonzero(dense), dense[dense != 0]]
    coo = value.tocoo()
    coordinates = coo.coords if hasattr(coo, "coords") else (coo.row, coo.col)
    positions, places = np.unique(np.ravel_multi_index(coordinates, coo.shape), return_inverse=True)
    values = np.zeros(len(positions), coo.data.dtype)
    np.add.at(values, places, coo.data)
    return [np.array(coo.shape, np.int64), positions, values]


def as_map(parts: list[NDArray[Any]]) -> dict[Any, Any]:
    keys, values = parts
    return dict(zip(keys.tolist(), values.tolist()))
