"""Finds the columns of a container by the names that formulas give them."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ._column import Column, library_of
from ._core import Error
from ._tables import Table, table_of

_HINTS = {
    "LazyFrame": "; collect it first",
    "ReadOnlyDirectory": '; give one of its trees, as file["Events"]',
    "Dataset": "; give its to_table()",
}


class Events:
    def __init__(self, events: Any, computed: Iterable[str] = ()) -> None:
        """`computed` names the columns that another container has computed."""
        table = table_of(events)
        if table is None:
            kind = type(events).__name__
            hint = _HINTS.get(kind, "") if library_of(events) else ""
            raise Error(
                "expected events that map names to arrays (Awkward records, a dict, a pandas or Polars frame, an Arrow "
                f"table, an uproot tree or a structured array), got {kind}{hint}"
            )
        self.table = table
        # pandas names columns 0, 1, ... by default, and a recipe spells the number 0 as "(0)".
        self._numbered = {f"({name})": name for name in table.keys if isinstance(name, numbers.Integral)}
        self._found: dict[str, Column | None] = {}
        self._records: dict[tuple[int, str], Table | None] = {}
        self._used = {id(table): table}
        self._computed = set(computed)

    @property
    def is_awkward(self) -> bool:
        """Whether the caller gave Awkward arrays, and so expects one."""
        return any(table.is_awkward for table in self._used.values())

    def all_names(self) -> list[str]:
        return self.table.all_names()

    def find(self, name: str) -> Column | None:
        if name in self._numbered:
            raise Error(f"{self._numbered[name]} could be a constant or the column of that name; give a name as text")
        if name not in self._found:
            try:
                self._found[name] = self._look_up(self.table, name)
            except (TypeError, ValueError, NotImplementedError) as error:
                raise Error(f'column "{name}" cannot be read as an array of numbers: {error}') from error
        return self._found[name]

    def is_computed(self, name: str) -> bool:
        """Whether it is a field of records that their behaviour computes. It is not computed for this."""
        return name in self._computed or any(table.computes(own) for table, own in self._places(name))

    def _places(self, name: str) -> Iterator[tuple[Table, str]]:
        for separator in re.finditer("[._]", name):
            if (records := self._records_in(self.table, name[: separator.start()])) is not None:
                yield records, name[separator.end() :]

    def count(self, used: dict[str, Column]) -> int:
        """The number of events."""
        lengths = {name: len(column.array) for name, column in used.items()}
        first = next(iter(lengths), None)
        if first is None:
            return len(self.table)
        for name, length in lengths.items():
            if length != lengths[first]:
                both = f"{lengths[first]} and {length}"
                raise Error(f'the columns "{first}" and "{name}" must have one number of events, but have {both}')
        return lengths[first]

    def _look_up(self, table: Table, name: str) -> Column | None:
        """Records of collections, as coffea makes of NanoAOD, answer to the names that the file has too."""
        if table.has(name):
            self._used[id(table)] = table
            return table.column(name)
        if table.has(re.split(r"[^\w.]", name)[0]):
            return None  # A formula that starts with a column.
        for separator in re.finditer("[._]", name):
            records = self._records_in(table, name[: separator.start()])
            if records is not None and (found := self._look_up(records, name[separator.end() :])) is not None:
                return found
        records = self._records_in(table, name[1:]) if name.startswith("n") else None
        if records is None:
            return None
        self._used[id(records)] = records
        return records.counts()

    def _records_in(self, table: Table, name: str) -> Table | None:
        if (id(table), name) not in self._records:
            self._records[id(table), name] = table.records(name) if table.has(name) else None
        return self._records[id(table), name]
