"""One column, from whichever library."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

Buffers = tuple[NDArray[np.uint8], list[NDArray[np.int64]], list[Optional[NDArray[np.bool_]]]]
"""The bytes of a column's values, its offsets by level, and its missing flags by level."""


@dataclass(frozen=True)
class Column:
    """The fields after `array` are those of the library's ColumnType."""

    array: Any
    """A NumPy array, a flat masked one, or an Awkward or dask-awkward array."""
    element: str
    depth: int
    text: str
    """Its type, as its own library names it."""
    optional: tuple[int, ...] = ()
    """The levels at which the type allows a value to be missing."""
    has_nulls: bool = False
    is_category: bool = False
    has_own_codes: bool = False
    strings: list[Any] | None = None


def library_of(value: object) -> str:
    """The package of a value's class, or of the class that it extends, as coffea's do Awkward's."""
    packages = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    known = ("dask_awkward", "awkward", "pandas", "pyarrow", "polars", "uproot")
    return next((name for name in known if name in packages), "")


def bytes_of(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Copies only what is strided or in the other byte order."""
    return np.ascontiguousarray(values, values.dtype.newbyteorder("=")).reshape(-1).view(np.uint8)


def are_own_codes(categories: NDArray[Any]) -> bool:
    return bool(np.array_equal(categories, np.arange(len(categories))))
