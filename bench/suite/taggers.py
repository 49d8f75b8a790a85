"""Transformer taggers, as the current PyTorch exports them."""

import subprocess
from pathlib import Path

import numpy as np

from .case import Case, Event

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGES = ["python=3.12", "pytorch-cpu", "onnx", "onnxscript", "libblas=*=*openblas"]


def _particles(rng: np.random.Generator) -> Event:
    count = int(rng.integers(10, 61))
    momenta = rng.normal(0, 5, (1, 3, count))
    vectors = np.concatenate([momenta, np.sqrt((momenta**2).sum(1, keepdims=True) + 1)], 1)
    event = {
        "features": rng.normal(0, 1, (1, 17, count)),
        "vectors": vectors,
        "mask": np.arange(count)[None, None] < 50,
    }
    return {name: values.astype(np.float32) for name, values in event.items()}


def _tracks(rng: np.random.Generator) -> Event:
    return {
        "jet": rng.standard_normal((1, 2), np.float32),
        "tracks": rng.standard_normal((rng.integers(2, 41), 19), np.float32),
    }


def tagger_cases(folder: Path) -> list[Case]:
    """The first call installs PyTorch in an environment of its own, and exports the models into the folder."""
    script, stamp = CHECKOUT / "bench" / "torch_models.py", folder / "torch_models.py"
    if not stamp.exists() or stamp.read_bytes() != script.read_bytes():
        prefix = subprocess.check_output([CHECKOUT / "dev", "env", "pytorch", *PACKAGES], text=True).strip()
        done = subprocess.run(
            [f"{prefix}/bin/python", "-I", script, folder], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{script.name} failed: {done.stderr[-3000:]}")
        stamp.write_bytes(script.read_bytes())
    draws = {"particle_transformer": _particles, "track_tagger": _tracks}
    return [Case(name, "structured", folder / f"{name}.onnx", draw) for name, draw in draws.items()]
