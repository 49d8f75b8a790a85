"""Driving the C++ harness."""

import hashlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .case import Case, Json, plain_session

# As ONNX numbers them.
ELEMENT_TYPES = {"float32": 1, "int32": 6, "int64": 7, "bool": 9, "float64": 11}


class HarnessError(Exception):
    pass


@dataclass(frozen=True)
class Harness:
    build: Path
    timed: Path | None = None
    """Another build, whose program runs on this one's files."""

    def folder(self, *names: str) -> Path:
        """A place for files that later runs reuse."""
        path = self.build.joinpath("bench", "work", *names)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def folder_of(self, case: Case) -> Path:
        return self.folder(f"{case.name}-{hashlib.sha256(case.model.read_bytes()).hexdigest()[:12]}")

    def measure(self, task: str, case: Case | None = None, events: int | None = None, **settings: Any) -> Any:
        """Each measurement has a process of its own."""
        job = {"task": task, **settings, **(self._events(case, events or case.events) if case else {})}
        build = self.timed or self.build
        program, env = build / "bench" / "inloop_bench", os.environ | {"LD_LIBRARY_PATH": str(build / "lib")}
        done = subprocess.run([program], input=json.dumps(job), capture_output=True, text=True, check=False, env=env)
        if done.returncode != 0:
            raise HarnessError(done.stderr.strip() or f"{program.name} ended with status {done.returncode}")
        return json.loads(done.stdout.splitlines()[-1])

    def _events(self, case: Case, count: int) -> Json:
        # The first event is in the name, so that a new way to draw them is not served the old ones.
        first = b"".join(value.tobytes() for value in case.draw(np.random.default_rng(0)).values())
        index = self.folder_of(case) / f"events-{count}-{hashlib.sha256(first).hexdigest()[:8]}.json"
        if not index.exists():
            data, events = _draw(case, count)
            index.with_suffix(".bin").write_bytes(data)
            index.with_suffix(".part").write_text(json.dumps(events))
            index.with_suffix(".part").replace(index)
        return {
            "model": str(case.model),
            "data": str(index.with_suffix(".bin")),
            "events": json.loads(index.read_text()),
        }


def _draw(case: Case, count: int) -> tuple[bytes, list[Json]]:
    """Events and their answers as one block of bytes, and where each tensor lies in it."""
    session, rng = plain_session(case.model), np.random.default_rng(0)
    events = [case.draw(rng) for _ in range(count)]
    data = bytearray()

    def store(value: np.ndarray | list[dict[Any, float]]) -> Json:
        array = np.array([list(row.values()) for row in value], np.float32) if isinstance(value, list) else value
        offset = len(data)
        data.extend(array.tobytes() + bytes(-array.nbytes % 8))
        return {"type": ELEMENT_TYPES[array.dtype.name], "shape": array.shape, "offset": offset, "bytes": array.nbytes}

    inputs = [[store(event[value.name]) for value in session.get_inputs()] for event in events]
    answers = [[store(result) for result in session.run(None, event)] for event in events]
    return bytes(data), [{"inputs": given, "expected": answer} for given, answer in zip(inputs, answers, strict=True)]
