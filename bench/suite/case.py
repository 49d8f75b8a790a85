"""A model with a way to draw its events."""

import json
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from .thresholds import draw_rows

Json = dict[str, Any]
Event = dict[str, np.ndarray]

SHARED = Path(__file__).resolve().parents[3] / "shared" / "models"


@dataclass(frozen=True)
class Case:
    name: str
    family: str
    model: Path
    draw: Callable[[np.random.Generator], Event]

    @property
    def events(self) -> int:
        """Too many for a branch predictor to learn, yet few enough for many rounds."""
        if self.family == "large":
            return 4
        small = self.model.stat().st_size < 50_000
        if self.family in ("structured", "reweight"):
            return 256 if small else 24
        return 4096 if small and self.family == "trees" else 256


def forest_case(name: str, model: Path) -> Case:
    input_name = onnx.load(model).graph.input[0].name
    return Case(name, "trees", model, lambda rng: {input_name: draw_rows(model, rng, 1)})


def shared_cases() -> list[Case]:
    if not SHARED.is_dir():
        return []
    draw = runpy.run_path(str(SHARED / "events.py"))["event"]
    entries = json.loads((SHARED / "cases.json").read_text())
    return [
        forest_case(entry["name"], SHARED / entry["file"])
        if entry["family"] == "trees"
        else Case(entry["name"], entry["family"], SHARED / entry["file"], partial(draw, entry))
        for entry in entries
    ]


def plain_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
