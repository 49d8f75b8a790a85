"""ONNX models, once per event, inside multithreaded event loops."""

from . import rdf
from ._core import Error, Model, PlanStep, ValueInfo, __version__, instruction_sets, native_operators

__all__ = ["Error", "Model", "PlanStep", "ValueInfo", "__version__", "instruction_sets", "native_operators", "rdf"]
