"""ONNX models, once per event, inside multithreaded event loops."""

from . import rdf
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

__all__ = [
    "Context",
    "Difference",
    "Error",
    "Model",
    "PlanStep",
    "ValueInfo",
    "Verification",
    "__version__",
    "instruction_sets",
    "native_operators",
    "rdf",
]
