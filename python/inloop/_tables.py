"""An adaptor for each kind of container. None reads a column until it is asked for that one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ._column import Column, library_of
from ._readers import column_of, with_table_nulls


class Table:
    """A mapping, and the base of the others."""

    is_awkward = False
    """Whether the caller has given an Awkward array, and so expects one."""

    def __init__(self, source: Any, keys: Iterable[Any]) -> None:
        self.source = source
        self.keys = list(keys)
        self.names = [_text(key) for key in self.keys]
        self._keys: dict[str, list[Any]] = {}
        for name, key in zip(self.names, self.keys):
            self._keys.setdefault(name, []).append(key)

    def has(self, name: str) -> bool:
        return name in self._keys

    def all_names(self) -> list[str]:
        """With those of the columns within records, if that costs no reading."""
        return self.names

    def key(self, name: str) -> Any:
        if len(self._keys[name]) > 1:
            raise ValueError("there are several columns of that name")
        return self._keys[name][0]

    def value(self, name: str) -> Any:
        return self.source[self.key(name)]

    def column(self, name: str) -> Column:
        value = self.value(name)
        self.is_awkward |= "awkward" in library_of(value)
        return column_of(value)

    def columns(self) -> list[Column]:
        """Of a frame, by position."""
        return [self.column(name) for name in self.names]

    def records(self, name: str) -> Table | None:
        """The table of a column's fields, if it has any."""
        value = self.value(name)
        library = library_of(value)
        if library == "pandas" and hasattr(getattr(value, "dtype", None), "pyarrow_dtype"):
            return _arrow_records(value.array.__arrow_array__())
        if library == "polars" and hasattr(value, "dtype"):
            return _arrow_records(value.to_arrow()) if value.dtype.is_nested() else None
        return _arrow_records(value) if library == "pyarrow" and hasattr(value, "type") else table_of(value)

    def computes(self, name: str) -> bool:
        """Whether it has such a column, but does not store it."""
        return False

    def counts(self) -> Column | None:
        """The number of records in each event, if these are collections."""
        return None

    def __len__(self) -> int:
        return len(self.value(self.names[0])) if self.names else 0


class _Frame(Table):
    """pandas, Arrow, Polars or a structured array."""

    def __len__(self) -> int:
        return len(self.source)


class _Pandas(_Frame):
    def columns(self) -> list[Column]:
        return [column_of(series) for _, series in self.source.items()]


class _Uproot(Table):
    """A TTree or an RNTuple, or one of their branches or fields."""

    def records(self, name: str) -> Table | None:
        branch = self.value(name)
        if branch.keys():
            return table_of(branch)
        is_leaf_list = hasattr(branch, "member") and len(branch.member("fLeaves")) > 1
        fields = table_of(branch.array(library="ak")) if is_leaf_list else None
        if fields is not None:
            fields.is_awkward = False
        return fields

    def __len__(self) -> int:
        return int(self.source.num_entries)


class _Awkward(Table):
    """Records, eager or lazy, with the fields that their behaviour computes."""

    def __init__(self, source: Any, is_from_table: bool = False) -> None:
        super().__init__(source, source.fields)
        self._is_from_table = is_from_table
        self.is_awkward = not is_from_table

    @cached_property
    def _eager(self) -> Any:
        return self.source._meta if library_of(self.source) == "dask_awkward" else self.source

    def has(self, name: str) -> bool:
        return super().has(name) or self.computes(name)

    def computes(self, name: str) -> bool:
        import awkward as ak

        is_property = isinstance(getattr(type(self._eager), name, None), property) and not hasattr(ak.Array, name)
        return is_property and not super().has(name)

    def all_names(self) -> list[str]:
        return [*self.names, *self._eager.layout.form.columns()]

    def value(self, name: str) -> Any:
        if super().has(name):
            return self.source[name]
        try:
            return getattr(self.source, name)
        except Exception as error:
            raise ValueError(f"computing {name} failed: {error!r}") from error

    def column(self, name: str) -> Column:
        column = column_of(self.value(name))
        return with_table_nulls(column) if self._is_from_table else column

    def records(self, name: str) -> Table | None:
        value = self.value(name)
        return _Awkward(value, self._is_from_table) if getattr(value, "fields", None) else None

    def counts(self) -> Column | None:
        import awkward as ak

        return column_of(ak.num(self.source, axis=1)) if self.source.ndim > 1 else None

    def __len__(self) -> int:
        return len(self.source)


def table_of(source: Any) -> Table | None:
    """None if it is no container of named columns that we know."""
    library = library_of(source)
    kinds = {kind.__name__ for kind in type(source).__mro__}
    if "awkward" in library:
        return _Awkward(source) if "Array" in kinds and source.fields else None
    if library == "pandas":
        return _Pandas(source, source.columns) if "DataFrame" in kinds else None
    if library == "pyarrow":
        return _Frame(source, source.column_names) if kinds & {"Table", "RecordBatch"} else None
    if library == "polars":
        return _Frame(source, source.columns) if "DataFrame" in kinds else None
    if library == "uproot":
        is_tree = kinds & {"HasBranches", "HasFields"}
        return _Uproot(source, source.keys(full_paths="HasFields" in kinds)) if is_tree else None
    if isinstance(source, np.ndarray):
        return _Frame(source, source.dtype.names) if source.dtype.names and source.ndim else None
    return Table(source, source.keys()) if isinstance(source, Mapping) else None


def _arrow_records(array: Any) -> Table | None:
    if getattr(array.type, "storage_type", array.type).num_fields == 0:
        return None
    import awkward as ak

    records = ak.from_arrow(array)
    return _Awkward(records, is_from_table=True) if records.fields else None


def _text(key: Any) -> str:
    """As XGBoost names the columns of a pandas frame."""
    return " ".join(map(str, key)) if isinstance(key, tuple) else str(key)
