"""The one value that define, score and apply make of their arguments."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union

from ._core import Error, Model, _Spec
from ._display import Explanation
from ._parts import Columns, ColumnsLike, Combinations, Formula, OutputsLike, Scan

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_THREADS = 4096


class Options(TypedDict, total=False):
    """Recipe describes them."""

    output: str | OutputsLike | None
    index: int | None
    label: str | int | None
    per: Literal["auto", "event", "object", "constituent"]
    fold: Formula | None
    where: str | None
    otherwise: float
    over: Combinations | Scan | Sequence[Combinations | Scan] | None
    best: str | None
    combine: Literal["mean", "median"] | None


class Recipe:
    """Models, and how columns fill their inputs and take their outputs. It stands wherever a model does.

    `model` is a Model or its path, or a list of those: the folds, or an ensemble. A list of lists has an ensemble for
    each fold, and `(model, columns)` is a model with columns of its own.

    `columns` is a list with a name, a formula or a number for each feature, or `{input: columns}`. A model whose file
    names its variables needs none, and `{variable: column}` replaces some.

    `model` may also be a recipe or its file. `{name: column}` then renames its columns, and options replace its own.

    Options:
        output, index, label: as in Output. `output={name: output}` gives several results from one evaluation.
        per: what one evaluation scores, where the model leaves doubt: "event", "object" or "constituent".
        fold: a formula for the position of the one model that runs.
        where, otherwise: what fails the formula `where` gets `otherwise`, which is NaN by default.
        over: Combinations, a Scan, or a list of both. Each combination or point is scored.
        best: keeps an event's first combination, object or point for which this formula is largest.
        combine: "mean" or "median", of the outputs of an ensemble's models.
    """

    __module__ = "inloop"

    def __init__(self, model: Models, columns: ColumnsLike = None, **options: Unpack[Options]) -> None:
        self._make(model, columns, options, None)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Recipe:
        """The same as Recipe(path). A model that is missing or has changed is an error."""
        return cls(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes JSON that names each model by its path from the file's folder, and by its SHA-256."""
        self._spec.save(path)

    @property
    def models(self) -> tuple[Model, ...]:
        return self._models

    def _make(self, model: Models, columns: ColumnsLike, options: Options, name: object) -> None:
        own: list[object] = []
        self._spec: _Spec = _Spec(_sources(model, own), {"columns": _by_input(columns), **options}, name)
        # The caller's own objects, so that a query which uses a model many times sends it once.
        loaded = zip_longest(own, self._spec.models)
        self._models: tuple[Model, ...] = tuple(mine if isinstance(mine, Model) else other for mine, other in loaded)

    def __getstate__(self) -> tuple[tuple[Model, ...], Any]:
        return self._models, self._spec.document()

    def __setstate__(self, state: tuple[tuple[Model, ...], Any]) -> None:
        self._models, self._spec = state[0], _Spec.restore(*state)

    def __repr__(self) -> str:
        return self._spec.describe()

    def _repr_html_(self) -> str:
        return Explanation(repr(self))._repr_html_()


_Source = Union[Model, str, os.PathLike[str]]
_Member = Union[_Source, tuple[_Source, ColumnsLike]]
Models = Union[_Member, Sequence[Union[_Member, Sequence[_Member]]], Recipe]


def _by_input(columns: object) -> object:
    return columns if isinstance(columns, Mapping) or columns is None else {"": columns}


def _has_own_columns(given: object) -> bool:
    if not isinstance(given, tuple) or len(given) != 2 or isinstance(given[0], (list, tuple)):
        return False
    second = given[1]
    is_list = isinstance(second, (list, tuple)) and not any(isinstance(each, (Model, os.PathLike)) for each in second)
    return is_list or isinstance(second, (Columns, Mapping))


def _sources(given: Any, models: list[object], depth: int = 0) -> object:
    """As the library takes them, which has a tuple only for a model with its columns. Each model joins `models`."""
    if _has_own_columns(given):
        return _sources(given[0], models), _by_input(given[1])
    if isinstance(given, (list, tuple)):
        if depth == 2:
            raise Error("the models may be a list of lists, but no deeper")
        return [_sources(each, models, depth + 1) for each in given]
    models.extend(given.models if isinstance(given, Recipe) else [given])
    return given._spec if isinstance(given, Recipe) else given


def named(name: str | OutputsLike | None, model: Models, columns: ColumnsLike, options: Options) -> Recipe:
    """A recipe whose results are new columns. With no name, they keep the recipe's own, or else are called score."""
    recipe = Recipe.__new__(Recipe)
    recipe._make(model, columns, options, name)
    return recipe


def thread_count(threads: object) -> int:
    if not isinstance(threads, numbers.Integral) or threads < 0:
        raise Error(f"threads cannot be {threads!r}")
    return min(int(threads), _MOST_THREADS)
