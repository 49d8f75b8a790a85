"""The arguments that define, score and apply share."""

from __future__ import annotations

import math
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Union

import numpy as np

from ._core import Error, Model, _weaver

if sys.version_info >= (3, 10):
    from dataclasses import KW_ONLY
else:
    from typing import ClassVar as KW_ONLY  # noqa: N814 (a dataclass skips such a field)

Per = Literal["auto", "event", "object", "constituent"]
ModelLike = Union[Model, str, os.PathLike[str]]
Formula = Union[str, float]


@dataclass(frozen=True)
class Group:
    """Shares out the members of flat collections among an event's objects, which gives each object a set."""

    index: str
    """Each member's object; negative for none."""
    count: str | None = None
    """The number of objects. Needed unless another input has a value for each."""
    sort_by: str | None = None
    """Puts each set in falling order of this, before it is truncated."""

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "index", _optional_formula("a group's index", "" if self.index is None else self.index)
        )
        object.__setattr__(self, "count", _optional_formula("a group's count", self.count))
        object.__setattr__(self, "sort_by", _optional_formula("sort_by", self.sort_by))


@dataclass(frozen=True)
class Columns:
    """The columns of an input that takes a set, with how to shape it."""

    names: Sequence[Formula]
    _: KW_ONLY
    pad_to: int | None = None
    """Lengthens a shorter set with `pad_value`."""
    pad_value: float | Sequence[float] = 0
    """One for all the columns, or one for each."""
    truncate_to: int | None = None
    """Keeps the first objects of a longer set."""
    features: Literal["auto", "first", "last"] = "auto"
    """Needed only where the model's shape allows both."""
    group: Group | None = None
    _scalings: tuple[tuple[float, ...], ...] = field(default=(), repr=False)
    _are_names: tuple[bool, ...] = field(default=(), repr=False)
    _output_names: tuple[str, ...] = field(default=(), repr=False)
    _whole_event: bool = field(default=False, repr=False)
    _file: str | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", _formulas(self.names))
        if np.iterable(self.pad_value):
            object.__setattr__(self, "pad_value", tuple(self.pad_value))
        if not isinstance(self.group, (Group, type(None))):
            raise Error(f"group must be an inloop.Group, not {self.group!r}")


@dataclass(frozen=True)
class Mask:
    """An input that is 1 for each object of the input `of`, and 0 for its padding; the opposite if `invert`."""

    of: str
    _: KW_ONLY
    invert: bool = False


@dataclass(frozen=True)
class Output:
    """One of the model's outputs: by default its only one, or its only floating one."""

    name: str | None = None
    _: KW_ONLY
    index: int | None = None
    """Keeps one class: a position on the last axis."""
    label: str | int | None = None
    """The same, by one of the output's labels."""


ColumnsLike = Union[
    Formula, Sequence[Formula], Columns, Mapping[str, Union[Formula, Sequence[Formula], Columns, Mask]], None
]
OutputsLike = Mapping[str, Union[str, Output]]


def weaver(
    path: str | os.PathLike[str],
    variables: Mapping[str, Formula] | None = None,
    *,
    groups: Mapping[str, Group | None] | None = None,
) -> dict[str, Columns]:
    """Reads weaver's preprocess.json as `{input: Columns}`, with its scaling, clipping, lengths and padding.

    `variables` gives some of its variables a column or a formula. Any other is the column of its name; a mask that has
    no column is all ones. `groups` gives a Group to the inputs whose names match a pattern, such as "pf_*", or None to
    those for which each object is meant to get the whole event's members.
    """
    for group in (groups or {}).values():
        if not isinstance(group, (Group, type(None))):
            raise Error(f"each of groups must be an inloop.Group or None, not {group!r}")
    inputs = _weaver(
        os.fspath(path),
        [(text(name), _formula(value)) for name, value in (variables or {}).items()],
        [(text(pattern), group) for pattern, group in (groups or {}).items()],
    )
    return {
        name: Columns(
            names,
            pad_to=pad_to,
            pad_value=pad_values,
            truncate_to=truncate_to,
            features="first",
            group=Group(group[0], group[1] or None, group[2] or None) if group[0] else None,
            **dict(zip(("_scalings", "_are_names", "_output_names", "_whole_event"), hidden)),
            _file=os.path.abspath(path),
        )
        for name, names, pad_to, pad_values, truncate_to, group, hidden in inputs
    }


@dataclass(frozen=True)
class Request:
    """A call of define or score, without the events and the models."""

    outputs: dict[str, Output]
    inputs: dict[str, Columns | Mask]
    per: str = "auto"
    fold: str | None = None
    where: str | None = None
    otherwise: float = math.nan


def request(
    name: str | OutputsLike,
    columns: ColumnsLike,
    output: Output,
    per: str,
    fold: Formula | None,
    where: str | None,
    otherwise: float,
) -> Request:
    given = {} if columns is None else columns if isinstance(columns, Mapping) else {"": columns}
    inputs = {text(key): s if isinstance(s, (Columns, Mask)) else Columns(_formulas(s)) for key, s in given.items()}
    formulas = _optional_formula("fold", fold), _optional_formula("where", where)
    return Request(_outputs(name, output), inputs, per, *formulas, otherwise)


def load_models(models: ModelLike | Sequence[ModelLike]) -> list[Model]:
    loaded = []
    for given in models if isinstance(models, (list, tuple)) else [models]:
        if not isinstance(given, (Model, str, os.PathLike)):
            raise Error(f"expected an inloop.Model or a path, or a list of those, got {given!r}")
        loaded.append(given if isinstance(given, Model) else Model(given))
    return loaded


def text(name: object) -> str:
    if not _is_text(name):
        raise Error(f"expected a name, got {name!r}")
    return str(name)


def _outputs(name: str | OutputsLike, keywords: Output) -> dict[str, Output]:
    if not isinstance(name, Mapping):
        return {text(name): keywords}
    if keywords != Output():
        raise Error("with several new columns, give output, index and label in each one's Output")
    return {text(column): spec if isinstance(spec, Output) else Output(text(spec)) for column, spec in name.items()}


def _formulas(names: Any) -> tuple[str, ...]:
    if _is_text(names) or _is_number(names):
        return (_formula(names),)
    # PyROOT's std::vector can be iterated, but has no __iter__.
    if isinstance(names, (set, frozenset)) or not (hasattr(names, "__iter__") or hasattr(names, "__getitem__")):
        raise Error(f"expected an ordered list of column names, got {names!r}")
    return tuple(_formula(name) for name in names)


def _formula(value: Any) -> str:
    """A number is put in brackets, which tell it from a column that is named by its digits."""
    if _is_text(value):
        return str(value)
    if not _is_number(value):
        raise Error(f"expected a name, a formula or a number, got {value!r}")
    if isinstance(value, (numbers.Integral, np.bool_)):
        return f"({int(value)})"
    if math.isnan(value):
        return "(abs(0 / 0))"
    return f"({float(value)!r})" if math.isfinite(value) else "(1 / 0)" if value > 0 else "(-1 / 0)"


def _optional_formula(what: str, value: object) -> str | None:
    if value is None:
        return None
    if not (_is_text(value) or _is_number(value)):
        raise Error(f"{what} must be a column's name or a formula, not a {type(value).__name__}")
    if not _formula(value):
        raise Error(f"{what} cannot be empty")
    return _formula(value)


def _is_number(value: object) -> bool:
    return isinstance(value, (numbers.Real, np.bool_))


def _is_text(value: object) -> bool:
    # GetColumnNames gives std::string, which is not a str.
    return isinstance(value, str) or getattr(type(value), "__cpp_name__", "") == "std::string"
