"""The parts of a recipe's arguments. They only hold what they are given: the library checks it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Union

from ._core import _weaver

if sys.version_info >= (3, 10):
    from dataclasses import KW_ONLY
else:
    from typing import ClassVar as KW_ONLY  # noqa: N814 (a dataclass skips such a field)

Formula = Union[str, float]


class _Part:
    def _settings(self: Any) -> dict[str, Any]:
        """As a recipe's file has them."""
        given = {each.metadata.get("key", each.name): getattr(self, each.name) for each in fields(self)}
        return {**given.pop("_more", {}), **{key: value for key, value in given.items() if value is not None}}


@dataclass(frozen=True)
class Group(_Part):
    """Shares out the members of flat collections among an event's objects, which gives each object a set."""

    index: str
    """Each member's object; negative for none."""
    count: str | None = None
    """The number of objects. Needed unless another input has a value for each."""
    sort_by: str | None = None
    """Puts each set in falling order of this, before it is truncated."""


@dataclass(frozen=True)
class Columns(_Part):
    """The columns of an input, with how to scale them, or how to shape their set."""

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
    where: str | None = None
    """Keeps the members of a set for which this is true."""
    sort_by: str | None = None
    """Puts a set in falling order of this, before it is truncated."""
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    """Each value becomes `(x - mean) / std`. There is one of either for all the columns, or one for each."""
    _more: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    """Further settings, such as weaver's scalings."""

    def __post_init__(self) -> None:
        for name in ("names", "pad_value", "mean", "std"):
            if isinstance(getattr(self, name), (list, Iterator)):
                object.__setattr__(self, name, tuple(getattr(self, name)))


@dataclass(frozen=True)
class Mask(_Part):
    """An input that is 1 for each object of the input `of`, and 0 for its padding; the opposite if `invert`."""

    of: str = field(metadata={"key": "mask_of"})
    _: KW_ONLY
    invert: bool = False


@dataclass(frozen=True)
class Output(_Part):
    """One of the model's outputs, by default its only floating one. Or a formula of outputs, labels and columns."""

    name: str | None = field(default=None, metadata={"key": "output"})
    _: KW_ONLY
    index: int | None = None
    """Keeps one class: a position on the last axis."""
    label: str | int | None = None
    """The same, by one of the output's labels."""


@dataclass(frozen=True)
class Objects(_Part):
    """The objects of a collection, such as "Jet", that may take part in combinations."""

    collection: str
    _: KW_ONLY
    where: str | None = None
    first: int | None = None
    """Keeps the first so many of those that pass."""


@dataclass(frozen=True)
class Combinations(_Part):
    """Every way to give objects these names: `{"w1 w2": jets, "b": jets, "mu": "Muon"}`.

    Names in one key are interchangeable, and come in the collection's order. No object is used twice. In a formula, `b`
    is the object's position in its collection, `b.pt` its field, and `mass(w1, w2)` that of their four-vectors' sum.
    """

    names: Mapping[str, str | Objects] = field(metadata={"key": "combinations"}, hash=False)


@dataclass(frozen=True, init=False)
class Scan(_Part):
    """Parameters that formulas can read, with a value for each point: `Scan(mX=[300, 400], mY=[60, 80])` has two."""

    parameters: Mapping[str, Iterable[float]] = field(metadata={"key": "scan"}, hash=False)

    def __init__(self, /, **parameters: Iterable[float]) -> None:
        kept = {name: tuple(values) if isinstance(values, Iterator) else values for name, values in parameters.items()}
        object.__setattr__(self, "parameters", kept)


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
    inputs = {}
    for name, given in _weaver(path, variables, groups).items():
        shaping = {key: given.pop(key) for key in ("pad_to", "pad_value", "truncate_to", "features") if key in given}
        group = Group(**given.pop("group")) if "index" in given.get("group", ()) else None
        inputs[name] = Columns(given.pop("names"), **shaping, group=group, _more=given)
    return inputs
