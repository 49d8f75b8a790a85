"""The columns of whatever maps names to arrays. A flat column needs only NumPy; any other becomes an Awkward array."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from ._core import Error


@dataclass(frozen=True)
class ColumnType:
    element: str
    depth: int
    text: str
    optional: tuple[int, ...] = ()
    """The levels at which the type allows a value to be missing."""


Buffers = tuple[NDArray[np.uint8], list[NDArray[np.int64]], list[Optional[NDArray[np.bool_]]]]
"""The bytes of a column's values, its offsets by level, and its missing flags by level."""


def library_of(value: object) -> str:
    """The package of an array's class, or of the class that it extends, as coffea's do Awkward's."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((name for name in ("dask_awkward", "awkward", "pandas", "pyarrow") if name in packages), "")


class Events:
    def __init__(self, events: Any) -> None:
        self._events = events
        self._found: dict[str, Any] = {}
        self._library = library_of(events)
        self.is_awkward = "awkward" in self._library
        """Whether the caller gave Awkward arrays, and so expects one."""
        if self.is_awkward:
            names = events.fields if hasattr(events, "__len__") else None
        elif self._library == "pyarrow":
            names = getattr(events, "column_names", None)
        elif isinstance(events, np.ndarray):
            names = events.dtype.names
        else:
            names = list(events.keys()) if hasattr(events, "keys") else None
        if not names and not isinstance(events, Mapping):
            raise Error(f"expected events that map names to arrays, got {type(events).__name__}, which has no names")
        self.names: list[Any] = list(names or ())

    def find(self, name: str) -> Any:
        """A NumPy, Awkward or dask-awkward array; None if there is no such column."""
        if name not in self._found:
            self._found[name] = self._look_up(name)
        return self._found[name]

    def count(self, used: list[str]) -> int:
        """The number of events."""
        if not used:
            return len(self._events[self.names[0]]) if self.names else 0
        for name in used:
            if len(self.find(name)) != len(self.find(used[0])):
                lengths = f"{len(self.find(used[0]))} and {len(self.find(name))}"
                raise Error(f'the columns "{used[0]}" and "{name}" must have one number of events, but have {lengths}')
        return len(self.find(used[0]))

    def _get(self, name: str) -> Any:
        if self.names.count(name) > 1:
            raise Error(f'there are several columns named "{name}"')
        value = self._events[name]
        self.is_awkward |= "awkward" in library_of(value)
        try:
            return _as_array(value)
        except (TypeError, ValueError) as error:
            raise Error(f'column "{name}" is not an array of numbers: {error}') from error

    def _look_up(self, name: str) -> Any:
        if name in self.names:
            return self._get(name)
        # Records of collections, as coffea makes of NanoAOD, answer to the names that the file has too.
        for outer in self.names:
            if not isinstance(outer, str):
                continue
            if name.startswith((outer + ".", outer + "_")):
                if (found := _field(self._get(outer), name[len(outer) + 1 :])) is not None:
                    return found
            elif name == "n" + outer and getattr(records := self._get(outer), "fields", None) and records.ndim > 1:
                import awkward as ak

                return ak.num(records, axis=1)
        return None


def _field(records: Any, name: str) -> Any:
    fields = getattr(records, "fields", ())
    if name in fields:
        return records[name]
    for outer in fields:
        found = _field(records[outer], name[len(outer) + 1 :]) if name.startswith((outer + ".", outer + "_")) else None
        if found is not None:
            return found
    return None


def _as_array(value: Any) -> Any:
    library = library_of(value)
    if "awkward" in library:
        return value
    if library == "pandas" and not isinstance(value.dtype, np.dtype):
        # Nullable, categorical and Arrow columns, which NumPy would turn into objects or into NaN.
        numbers = getattr(value.dtype, "numpy_dtype", None)
        if numbers is not None and numbers.kind in "biuf":
            return _as_array(np.ma.masked_array(value.to_numpy(numbers, na_value=0), value.isna()))
        if hasattr(value.dtype, "pyarrow_dtype"):
            return _as_array(value.array.__arrow_array__())
    if library == "pyarrow":
        if getattr(value, "num_chunks", 0) == 1:
            value = value.chunk(0)
        if value.type.num_fields == 0 and value.null_count == 0:
            return _as_array(np.asarray(value))
        import awkward as ak

        return ak.from_arrow(value)
    if np.ma.is_masked(value):
        import awkward as ak

        return ak.from_numpy(value)
    is_nested = isinstance(value, (list, tuple)) and any(item is None or np.iterable(item) for item in value)
    array = None if is_nested else np.asarray(value)
    if array is None or array.dtype == object:
        import awkward as ak

        return ak.from_iter(value)
    if array.ndim == 0:
        raise ValueError("it is one value; give a constant in place of the column's name")
    return array


def type_of(array: Any) -> ColumnType:
    if not isinstance(array, np.ndarray):
        from . import _awkward

        return _awkward.type_of(array)
    return ColumnType(array.dtype.name, array.ndim - 1, f"{array.dtype} of {array.ndim} axes")


def bytes_of(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Copies only what is strided or in the other byte order."""
    return np.ascontiguousarray(values, values.dtype.newbyteorder("=")).reshape(-1).view(np.uint8)


def buffers_of(array: Any) -> Buffers:
    if not isinstance(array, np.ndarray):
        from . import _awkward

        return _awkward.buffers_of(array)
    lists = np.cumprod(array.shape)
    offsets = [np.arange(lists[level] + 1, dtype=np.int64) * array.shape[level + 1] for level in range(array.ndim - 1)]
    return bytes_of(array), offsets, [None] * array.ndim
