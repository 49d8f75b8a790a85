"""The one value that define, score and apply make of their arguments."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union

from ._core import Error, Model, _Spec
from ._display import Explanation
from ._parts import ColumnsLike, Formula, OutputsLike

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


class Recipe:
    """Models, and how columns fill their inputs and take their outputs. It stands wherever a model does.

    `model` is a Model or its path, or a list of those with one for each fold. `columns` is a list with a name, a
    formula or a number for each feature, or `{input: columns}`. A model whose file names its variables needs none, and
    `{variable: column}` replaces some.

    `model` may also be a recipe or its file. `{name: column}` then renames its columns, and options replace its own.

    Options:
        output, index, label: as in Output. `output={name: output}` gives several results from one evaluation.
        per: what one evaluation scores, where the model leaves doubt: "event", "object" or "constituent".
        fold: a formula for the position of the one model that runs.
        where, otherwise: what fails the formula `where` gets `otherwise`, which is NaN by default.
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
        given = list(model) if isinstance(model, (list, tuple)) else [model]
        settings = {"columns": columns if isinstance(columns, Mapping) or columns is None else {"": columns}, **options}
        self._spec: _Spec = _Spec([each._spec if isinstance(each, Recipe) else each for each in given], settings, name)
        # The caller's own objects, so that a query which uses a model many times sends it once.
        own = given[0].models if isinstance(given[0], Recipe) else given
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
Models = Union[_Source, Sequence[_Source], Recipe]


def named(name: str | OutputsLike | None, model: Models, columns: ColumnsLike, options: Options) -> Recipe:
    """A recipe whose results are new columns. With no name, they keep the recipe's own, or else are called score."""
    recipe = Recipe.__new__(Recipe)
    recipe._make(model, columns, options, name)
    return recipe


def thread_count(threads: object) -> int:
    if not isinstance(threads, numbers.Integral) or threads < 0:
        raise Error(f"threads cannot be {threads!r}")
    return min(int(threads), _MOST_THREADS)
