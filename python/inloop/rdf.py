"""A model's scores as columns of an RDataFrame, local or distributed. ROOT is imported on first use."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from ._core import Error, Model, _define

__all__ = ["Columns", "Mask", "Output", "define"]


@dataclass(frozen=True)
class Columns:
    """The columns of an input that takes a set, with how to shape it."""

    names: Sequence[str]
    _: KW_ONLY
    pad_to: int | None = None
    """Lengthens a shorter set with `pad_value`."""
    pad_value: float = 0
    truncate_to: int | None = None
    """Keeps the first objects of a longer set."""
    features: Literal["auto", "first", "last"] = "auto"
    """Needed only where the model's shape allows both."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", _column_names(self.names))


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


_Input = str | Sequence[str] | Columns | Mask


def define(
    df: Any,
    name: str | Mapping[str, str | Output],
    model: Model | str | os.PathLike[str],
    columns: str | Sequence[str] | Columns | Mapping[str, _Input],
    *,
    output: str | None = None,
    index: int | None = None,
    label: str | int | None = None,
    per: Literal["auto", "event", "object"] = "auto",
) -> Any:
    """Returns `df` with a new column of scores: one per event from scalar columns, or one per object from collections.

    `columns` is a list with one column per feature, or `{input: columns}`. `output`, `index` and `label` are as in
    Output. For several new columns from one evaluation, `name` is `{column: output}`. With `per="event"`, a dynamic
    first axis is the event's set of objects, and not a batch. A mistake raises inloop.Error here, not in the loop.
    """
    if isinstance(model, (str, os.PathLike)):
        model = Model(model)
    if not isinstance(model, Model):
        raise Error(f"expected an inloop.Model or a path, got {model!r}")
    given = columns if isinstance(columns, Mapping) else {"": columns}
    inputs = {_text(key): spec if isinstance(spec, (Columns, Mask)) else Columns(spec) for key, spec in given.items()}
    booking = _Booking(_outputs(name, Output(output, index=index, label=label)), inputs, per)
    if type(df).__module__.startswith("DistRDF."):
        from . import _distributed

        return _distributed.define(df, booking, model)
    return booking.book(df, model)


@dataclass(frozen=True)
class _Booking:
    """A call of define, without the frame and the model."""

    outputs: dict[str, Output]
    inputs: dict[str, Columns | Mask]
    per: str

    def book(self, df: Any, model: Model) -> Any:
        frame = _Frame(df)
        _define(frame, self.outputs, model, self.inputs, self.per)
        return frame.node


class _Frame:
    """What booking needs of ROOT. It replaces the node in place."""

    def __init__(self, df: Any) -> None:
        import ROOT

        self._root = ROOT
        if type(df).__name__.startswith("RResultPtr<ROOT::RDF::RInterface"):
            df = df.GetValue()  # What Snapshot returns.
        try:
            self.node = ROOT.RDF.RNode(ROOT.RDF.AsRNode(df))
        except TypeError as error:
            raise Error(f"expected an RDataFrame, got {df!r}") from error
        self.address = ROOT.addressof(self.node)

    def column_type(self, column: str) -> str:
        try:
            return str(self.node.GetColumnType(column))
        except self._root.std.runtime_error:
            return ""

    def interpret(self, code: str, expression: str) -> int:
        interpreter = self._root.gInterpreter
        return int(interpreter.Calc(expression)) if interpreter.Declare(code) else 0


def _outputs(name: str | Mapping[str, str | Output], keywords: Output) -> dict[str, Output]:
    if not isinstance(name, Mapping):
        return {_text(name): keywords}
    if keywords != Output():
        raise Error("with several new columns, give output, index and label in each one's Output")
    return {_text(column): spec if isinstance(spec, Output) else Output(_text(spec)) for column, spec in name.items()}


def _column_names(names: Any) -> tuple[str, ...]:
    if _is_text(names):
        return (str(names),)
    # PyROOT's std::vector can be iterated, but has no __iter__.
    if isinstance(names, (set, frozenset)) or not (hasattr(names, "__iter__") or hasattr(names, "__getitem__")):
        raise Error(f"expected an ordered list of column names, got {names!r}")
    return tuple(_text(name) for name in names)


def _is_text(value: object) -> bool:
    # GetColumnNames gives std::string, which is not a str.
    return isinstance(value, str) or getattr(type(value), "__cpp_name__", "") == "std::string"


def _text(name: object) -> str:
    if not _is_text(name):
        raise Error(f"expected a name, got {name!r}")
    return str(name)
