"""Booking a recipe on a local RDataFrame."""

from __future__ import annotations

from typing import Any

from ._core import Error, _define, _explain, _histogram
from ._recipe import Recipe


def book(df: Any, recipe: Recipe, is_distributed: bool = False) -> Any:
    frame = _Frame(df, is_distributed)
    _define(frame, recipe._spec)
    return frame.node


def histogram_in_blocks(df: Any, model: Any, axes: list[str], weight: str | None) -> Any:
    """None where scores cannot be computed in blocks."""
    import ROOT

    frame, kind = _Frame(df), f"TH{len(axes)}D"
    try:
        own = getattr(ROOT.RDF, f"{kind}Model")(*(model if isinstance(model, (tuple, list)) else [model]))
    except TypeError as error:
        raise Error(
            f"a histogram of {', '.join(axes)} needs what Histo{len(axes)}D takes, and got {model!r}"
        ) from error
    result = ROOT.RDF.RResultPtr[kind]()
    for method in ("__follow__", "GetValue", "GetPtr"):  # Or histogram(...).GetMean() would read a freed histogram.
        getattr(type(result), method).__set_lifeline__ = True
    return result if _histogram(frame, ROOT.addressof(own), axes, weight or "", ROOT.addressof(result)) else None


def describe(df: Any, recipe: Recipe) -> str:
    return _explain(_Frame(df), recipe._spec)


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
