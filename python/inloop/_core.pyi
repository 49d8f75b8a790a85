import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, final

from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

_Path: TypeAlias = str | os.PathLike[str]
_Settings: TypeAlias = dict[str, str | int | float | bool]
_Inputs: TypeAlias = Mapping[str, Any] | ArrayLike
_Names: TypeAlias = str | Iterable[str] | None
_InstructionSet: TypeAlias = Literal["portable", "neon", "avx2", "avx512"]

class _Options(TypedDict, total=False):
    dimensions: Mapping[str, int]
    max_instruction_set: _InstructionSet
    max_workspace_bytes: int
    intra_op_threads: int
    inter_op_threads: int
    optimization: Literal["none", "basic", "extended", "all"]
    providers: Sequence[str | tuple[str, _Settings] | tuple[str, _Settings, _Path]]
    custom_op_libraries: Sequence[_Path]
    profile_prefix: _Path
    config: _Settings
    rounds: Literal["all", "best"] | None

__version__: str

class Error(RuntimeError):
    """Every failure of the library. The model stays usable after one."""

@final
class ValueInfo:
    """An input or an output of a model."""

    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> Literal["tensor", "sparse_tensor", "sequence", "map"]: ...
    @property
    def optional(self) -> bool: ...
    @property
    def dtype(self) -> str:
        """NumPy's name for the elements, or "bfloat16" or "string"."""
    @property
    def shape(self) -> tuple[int | str | None, ...] | None:
        """A dynamic axis is its name, or None. The whole is None if even the rank is unknown."""
    @property
    def labels(self) -> list[str]:
        """The classes of a ZipMap output, which is given as a float32[N, classes] array."""

@final
class PlanStep:
    """One step of the native engine's plan."""

    @property
    def description(self) -> str: ...
    @property
    def nodes(self) -> list[str]:
        """The ONNX nodes that it stands for."""
    @property
    def after(self) -> list[int]:
        """The steps whose results it reads."""
    @property
    def inputs(self) -> list[int]:
        """The model's inputs that it reads."""

@final
class Difference:
    """How far the engines are apart on one output."""

    @property
    def worst(self) -> float:
        """The largest absolute difference; infinite if shapes or NaNs differ."""
    @property
    def tolerance(self) -> float:
        """What was allowed in that event: 1e-5 + 1e-4 times ONNX Runtime's largest value."""
    @property
    def disagreements(self) -> int:
        """The number of events that do not agree."""

@final
class Verification:
    """The result of Model.verify. True if the engines agree."""

    @property
    def outputs(self) -> dict[str, Difference]: ...
    @property
    def events(self) -> int: ...
    @property
    def unstable(self) -> int:
        """Generated events left out because ONNX Runtime's own answer jumps when their last bits change."""
    @property
    def agrees(self) -> bool: ...
    def __bool__(self) -> bool: ...

@final
class Context:
    """The state of one stream of calls. It belongs to one thread at a time."""

    def run(self, inputs: _Inputs, outputs: _Names = None) -> dict[str, Any]:
        """As Model.run, but states may be left out."""
    def feed_back(self, output: str, input: str) -> None:
        """Makes each run's output the next run's input, unless that is given."""
    def reset_state(self) -> None:
        """Returns every state to its first value, or to zeros."""

class Model:
    """A loaded ONNX model. Immutable, and safe to call from any thread."""

    def __init__(
        self, path: _Path | bytes, engine: Literal["auto", "native", "ort"] = "auto", **options: Unpack[_Options]
    ) -> None:
        """Loads a file, or its contents given as bytes."""
    @property
    def name(self) -> str: ...
    @property
    def engine(self) -> Literal["native", "ort"]: ...
    @property
    def engine_reason(self) -> str:
        """Why the model is not on the native engine; empty if it is."""
    @property
    def metadata(self) -> dict[str, str]:
        """The key-value pairs that the file holds beside its graph. Bytes that are not UTF-8 are surrogate escapes."""
    @property
    def inputs(self) -> list[ValueInfo]: ...
    @property
    def inputs_with_defaults(self) -> list[ValueInfo]:
        """Further inputs, for which the file holds a value. A call may give another, by name."""
    @property
    def outputs(self) -> list[ValueInfo]: ...
    def run(self, inputs: _Inputs, outputs: _Names = None) -> dict[str, Any]:
        """Scores one event: {name: array} in, and {name: new array} out.

        A sequence is a list of arrays, a map is a dict, and an optional that has no value is None.
        """
    def run_rows(
        self,
        inputs: _Inputs,
        outputs: _Names = None,
        threads: int = 1,
        *,
        per: Literal["auto", "event", "object", "constituent"] = "auto",
    ) -> dict[str, Any]:
        """Scores independent rows: the first axis of NumPy arrays, or the objects of Awkward arrays."""
    def context(self) -> Context:
        """A new context, to carry state from call to call."""
    def verify(
        self, inputs: _Inputs | None = None, *, events: int = 100, seed: int = 0, dimensions: Mapping[str, int] = {}
    ) -> Verification:
        """Compares the two engines, on the given event or else on generated ones."""
    def generate(
        self, *, events: int = 100, seed: int = 0, dimensions: Mapping[str, int] = {}
    ) -> list[dict[str, NDArray[Any]]]:
        """Random events that the model accepts. They are not physical."""
    def plan(self) -> list[PlanStep]:
        """The fused steps that a call runs; empty on the ort engine."""
    def profile(self, inputs: _Inputs, repeats: int = 100) -> list[tuple[PlanStep, float]]:
        """Each step of the native plan, with its seconds."""
    def __getstate__(self) -> bytes: ...
    def __setstate__(self, state: bytes, /) -> None: ...

def native_operators() -> list[str]:
    """The operators of the native engine, sorted."""

def instruction_sets() -> list[_InstructionSet]:
    """The instruction sets that both this build and this CPU have, from the narrowest to the widest."""

def _define(frame: Any, request: Any, models: list[Model]) -> None: ...
def _explain(frame: Any, request: Any, models: list[Model]) -> str: ...
def _weaver(path: str, variables: list[tuple[str, str]], groups: list[tuple[str, Any]]) -> list[Any]: ...

_Scorer: Any
