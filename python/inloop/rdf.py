"""A model's scores as columns of an RDataFrame, local or distributed. ROOT is imported on first use."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._core import Error, Model, _define, _explain, _library_path
from ._request import (
    Columns,
    ColumnsLike,
    Formula,
    Group,
    Mask,
    ModelLike,
    Output,
    OutputsLike,
    Per,
    Request,
    load_models,
    request,
)

__all__ = ["Columns", "Group", "Mask", "Output", "define", "load"]

_FIRST_ROOT_THAT_CASTS = 63200


def define(
    df: Any,
    name: str | OutputsLike,
    model: ModelLike | Sequence[ModelLike],
    columns: ColumnsLike = None,
    *,
    output: str | None = None,
    index: int | None = None,
    label: str | int | None = None,
    per: Per = "auto",
    fold: Formula | None = None,
    where: str | None = None,
    otherwise: float = math.nan,
) -> Any:
    """Returns `df` with a new column of scores: one per event from scalar columns, or one per object from collections.

    `columns` is a list with a name, a formula or a number for each feature, or `{input: columns}`. A model whose file
    names its variables needs none, and `{variable: column}` renames some. `output`, `index` and `label` are as in
    Output. For several new columns from one evaluation, `name` is `{column: output}`. With a list of models, the
    formula `fold` gives the position of the one that runs. What fails the formula `where` gets `otherwise`. `per` says
    what one evaluation scores, where the model leaves doubt. A mistake raises inloop.Error here, not in the loop.
    """
    models = load_models(model)
    wanted = request(name, columns, Output(output, index=index, label=label), per, fold, where, otherwise)
    if _is_distributed(df):
        from . import _distributed

        return _distributed.define(df, wanted, models)
    return _book(df, wanted, models)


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


def _book(df: Any, wanted: Request, models: list[Model], is_distributed: bool = False) -> Any:
    frame = _Frame(df, is_distributed)
    _define(frame, wanted, models)
    return frame.node


def _describe(df: Any, wanted: Request, models: list[Model]) -> str:
    if _is_distributed(df):
        from . import _distributed

        df = _distributed.local_frame(df)
        if df is None:
            raise Error("this ROOT keeps no frame on the client to take the columns from; explain a local frame")
    return _explain(_Frame(df), wanted, models)


class _Frame:
    """What booking needs of ROOT. It replaces the node in place."""

    def __init__(self, df: Any, is_distributed: bool = False) -> None:
        import ROOT

        self.is_distributed = is_distributed
        self._root = ROOT
        if type(df).__name__.startswith("RResultPtr<ROOT::RDF::RInterface"):
            df = df.GetValue()  # What Snapshot returns.
        try:
            self.node = ROOT.RDF.RNode(ROOT.RDF.AsRNode(df))
        except TypeError as error:
            raise Error(f"expected an RDataFrame, got {df!r}") from error
        self.address = ROOT.addressof(self.node)

    def has_column(self, column: str) -> bool:
        return bool(self.node.HasColumn(column))

    def column_names(self) -> list[str]:
        return [str(name) for name in self.node.GetColumnNames()]

    def column_type(self, column: str) -> tuple[str, str]:
        """The type, or else ROOT's reason for giving none."""
        try:
            return str(self.node.GetColumnType(column)), ""
        except self._root.std.runtime_error as error:
            return "", str(error.what())

    def has_variations(self) -> bool:
        return bool(str(self.node.GetVariations().AsString()))

    def slots(self) -> int:
        return int(self.node.GetNSlots())

    def interpret(self, code: str, expression: str) -> int:
        interpreter = self._root.gInterpreter
        return int(interpreter.Calc(expression)) if interpreter.Declare(code) else 0
