"""Trained models, once per event, inside multithreaded event loops."""

from . import _installation, rdf
from ._apply import apply
from ._core import (
    Context,
    Difference,
    Error,
    Model,
    PlanStep,
    ValueInfo,
    Verification,
    __version__,
    instruction_sets,
    native_operators,
)
from ._numba import numba
from ._parts import Columns, Combinations, Group, Mask, Objects, Output, Scan, weaver
from ._recipe import Recipe
from ._score import explain, score

_installation.offer_onnx_runtime()

__all__ = [
    "Columns",
    "Combinations",
    "Context",
    "Difference",
    "Error",
    "Group",
    "Mask",
    "Model",
    "Objects",
    "Output",
    "PlanStep",
    "Recipe",
    "Scan",
    "ValueInfo",
    "Verification",
    "__version__",
    "apply",
    "explain",
    "instruction_sets",
    "native_operators",
    "numba",
    "rdf",
    "score",
    "weaver",
]
