"""Where the other parts of this installation are, and the packages that it works with."""

from __future__ import annotations

import os
import shutil
import subprocess
from importlib.machinery import PathFinder
from pathlib import Path

from . import _core

PACKAGE = Path(__file__).parent


def package_folder(name: str) -> Path | None:
    """Found without importing it."""
    spec = PathFinder.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def offer_onnx_runtime() -> None:
    """The library opens pip's ONNX Runtime if it needs one and finds no other."""
    folder = package_folder("onnxruntime")
    if folder:
        _core._set_ort_folder(str(folder / "capi"))


def command() -> str | None:
    """A wheel has it inside the package."""
    return shutil.which("inloop", path=PACKAGE / "bin") or shutil.which("inloop")


def _root_libraries() -> Path | None:
    package = package_folder("ROOT")
    # The layouts of ROOT's wheel, of its own builds, and of conda's package.
    for folder in [package / "lib", *list(package.parents)[:3]] if package else []:
        if (folder / "libCore.so").exists():
            return folder
    if not shutil.which("root-config"):
        return None
    return Path(
        os.fsdecode(subprocess.run(["root-config", "--libdir"], capture_output=True, check=False).stdout.strip())
    )


def environment_for_apply() -> dict[str, str]:
    """With this Python's ROOT on the loader's path from the start, since it may need a C++ library of its own."""
    folder = _root_libraries() if (PACKAGE / "bin").is_dir() else None
    if folder is None:
        return dict(os.environ)
    return {
        **os.environ,
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])),
    }
