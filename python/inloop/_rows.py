"""Model.run_rows on what is not a plain table: lists of arrays, and Awkward arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import plain, row_shape
from ._column import library_of
from ._core import Error, Model, ValueInfo


def run_rows(
    model: Model, inputs: dict[str, Any], outputs: str | Iterable[str] | None, threads: int, per: str
) -> dict[str, Any]:
    infos = {info.name: info for info in model.inputs}
    items = [item for value in inputs.values() for item in (value if isinstance(value, (list, tuple)) else [value])]
    if per != "auto" or any(library_of(item) == "awkward" for item in items):
        from . import _awkward_rows

        return _awkward_rows.run_rows(model, inputs, outputs, threads, per)
    tables = {name: _table(f'{model.name}: input "{name}"', value, infos.get(name)) for name, value in inputs.items()}
    return model.run_rows(tables, outputs, threads)


def _table(label: str, value: Any, info: ValueInfo | None) -> Any:
    """A list of flat arrays has a row in each, or a feature in each. The input's shape must tell which."""
    if not isinstance(value, (list, tuple)) or not any(isinstance(item, np.ndarray) for item in value):
        return value
    lengths = {len(item) for item in value if np.ndim(item) == 1}
    if info is None or len(lengths) != 1 or any(np.ndim(item) > 1 for item in value):
        return plain(label, value)
    (length,), row = lengths, row_shape(info)
    fixed = [axis for axis in row if isinstance(axis, int)]
    is_open = len(row) == 1 and not fixed
    is_vector = not row and info.shape is not None and len(info.shape) == 1 and not isinstance(info.shape[0], int)
    can_be_columns = is_open or is_vector or (len(fixed) == len(row) and math.prod(fixed) == len(value))
    can_be_rows = all(np.ndim(item) == 1 for item in value) and (is_open or is_vector or length == math.prod(fixed))
    if not can_be_columns:
        return plain(label, value)
    if can_be_rows and (length, len(value)) != (1, 1):
        raise Error(
            f"{label} got {len(value)} arrays of {length} values, which could be rows or columns; "
            "give np.stack(arrays) for rows, or np.column_stack(arrays) for columns"
        )
    table = np.column_stack(np.broadcast_arrays(*(plain(label, item) for item in value)))
    return table if is_open or is_vector else table.reshape(length, *fixed)
