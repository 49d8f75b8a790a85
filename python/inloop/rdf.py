"""A model's scores as columns of an RDataFrame, local or distributed. ROOT is imported on first use."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _booking
from ._core import Error, Model, _library_path
from ._parts import Columns, ColumnsLike, Group, Mask, Output, OutputsLike
from ._recipe import Models, Options, Recipe, named

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Columns", "Group", "Mask", "Output", "define", "histogram", "load"]

_FIRST_ROOT_THAT_CASTS = 63200


def define(
    df: Any, name: str | OutputsLike | None, model: Models, columns: ColumnsLike = None, **options: Unpack[Options]
) -> Any:
    """Returns `df` with a new column of scores: one per event from scalar columns, or one per object from collections.

    `model`, `columns` and the options are those of inloop.Recipe.
    For several new columns from one evaluation, `name` is `{column: output}`, or None for those that a recipe names. A
    mistake raises inloop.Error here, not in the loop.
    """
    recipe = named(name, model, columns, options)
    if _is_distributed(df):
        from . import _distributed

        return _distributed.define(df, recipe)
    return _booking.book(df, recipe)


def histogram(df: Any, model: Any, columns: str | Sequence[str], weight: str | None = None) -> Any:
    """As `df.Histo1D(model, column, weight)`, or for a list of two or three columns as Histo2D or Histo3D.

    The bins are the same. But the scores of `define` that it reads are computed many events at a time, which is several
    times as fast for a forest or a large network.
    """
    axes = [str(column) for column in columns] if isinstance(columns, (list, tuple)) else [str(columns)]
    if len(axes) not in (1, 2, 3):
        raise Error(f"a histogram has one, two or three columns, and got {len(axes)}")
    result = None if _is_distributed(df) else _booking.histogram_in_blocks(df, model, axes, weight)
    if result is not None:
        return result
    given = tuple(model) if isinstance(model, list) else model
    return getattr(df, f"Histo{len(axes)}D")(given, *axes, *([weight] if weight else []))


@functools.cache
def load() -> None:
    """Makes inloop's headers and library usable in ROOT's interpreter, and declares `inloop::Model`.

    A C++ function that takes an `inloop::Model` can then be called with a Python Model.
    """
    import ROOT

    library = Path(_library_path()).resolve()
    headers = next((folder / "include" for folder in library.parents if (folder / "include" / "inloop").is_dir()), None)
    if headers is None:
        raise Error(f"inloop's headers are not installed beside {library}")
    ROOT.gInterpreter.AddIncludePath(str(headers))
    code = "#define INLOOP_IS_LOADED\n#include <inloop/model.hpp>"
    if ROOT.gSystem.Load(str(library)) < 0 or not ROOT.gInterpreter.Declare(code):
        raise Error(f"ROOT's interpreter cannot load {library}")
    for method in ("inputs", "inputs_with_defaults", "outputs", "metadata"):
        getattr(ROOT.inloop.Model, method).__set_lifeline__ = True  # What it returns keeps the model alive.
    if ROOT.gROOT.GetVersionInt() < _FIRST_ROOT_THAT_CASTS:
        _convert_by_copying(ROOT.inloop.Model)


@functools.cache
def _convert_by_copying(cpp_class: Any) -> None:
    """An older PyROOT does not ask an argument for its `__cast_cpp__`, but does try the parameter's constructor."""
    construct = cpp_class.__init__

    def construct_from_either(self: Any, *arguments: Any, **keywords: Any) -> None:
        construct(self, *(x.__cast_cpp__() if isinstance(x, Model) else x for x in arguments), **keywords)

    cpp_class.__init__ = construct_from_either


def _cpp_model(address: int) -> Any:
    import ROOT

    load()
    return ROOT.BindObject(address, ROOT.inloop.Model)


def _is_distributed(df: object) -> bool:
    """The package has moved once, so any module of either name counts."""
    return "distrdf" in type(df).__module__.lower()


def _is_frame(df: object) -> bool:
    return _is_distributed(df) or type(df).__module__.startswith("cppyy.")


def _describe(df: Any, recipe: Recipe) -> str:
    if _is_distributed(df):
        from . import _distributed

        df = _distributed.local_frame(df)
        if df is None:
            raise Error("this ROOT keeps no frame on the client to take the columns from; explain a local frame")
    return _booking.describe(df, recipe)
