"""Other ways to score an event, each built into a plugin for the harness. One that is missing is left out."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import sofie, tl2cgen
from .case import Case
from .harness import Harness

BENCH = Path(__file__).resolve().parents[1]


def _compile(plugin: Path, *arguments: str | Path) -> Path:
    """Peers get every advantage that a compiler at hand gives. The C driver takes both C and C++."""
    libraries = Path(sys.prefix, "lib")
    command: list[str | Path] = [os.environ.get("CC", "cc"), "-O3", "-march=native", "-shared", "-fPIC"]
    command += ["-fno-semantic-interposition", "-I", BENCH.parent / "include", "-isystem", Path(sys.prefix, "include")]
    command += ["-L", libraries, "-Xlinker", f"-rpath={libraries}", "-o", plugin.with_suffix(".part"), *arguments]
    subprocess.run([*command, "-lstdc++", "-lm"], check=True, capture_output=True)
    return plugin.with_suffix(".part").replace(plugin)


class Peers:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.packages = harness.folder("packages")
        wanted, installed = BENCH / "requirements.txt", self.packages / "requirements.txt"
        if not installed.exists() or installed.read_text() != wanted.read_text():
            print("installing the peers", file=sys.stderr)
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--upgrade"]
            if subprocess.run([*pip, "--target", str(self.packages), "-r", str(wanted)], check=False).returncode == 0:
                installed.write_text(wanted.read_text())
        sys.path.append(str(self.packages))

    def plugins(self, case: Case) -> tuple[dict[str, str], dict[str, str]]:
        """The plugin of each peer that takes the case, and why each other peer of its family does not."""
        builders: dict[str, Callable[[Case], Path]] = {"openvino": self._openvino}
        if case.family == "trees":
            builders = {"tl2cgen": self._tl2cgen}
        elif case.family.startswith("dense"):
            builders["sofie"] = self._sofie
        plugins, errors = {}, {}
        for name, build in builders.items():
            try:
                plugins[name] = str(build(case))
            except subprocess.CalledProcessError as error:
                errors[name] = error.stderr.decode()
            except Exception as error:  # Each peer has exceptions of its own.
                errors[name] = str(error)
        return plugins, errors

    def _openvino(self, _: Case) -> Path:
        plugin, package = self.packages / "openvino.so.plugin", self.packages / "openvino"
        if plugin.exists():
            return plugin
        library = next(package.glob("libs/libopenvino_c.so*"), None)
        if library is None:
            raise FileNotFoundError("OpenVINO is not installed")
        source = BENCH / "peers" / "openvino.cpp"
        return _compile(plugin, "-I", package / "include", source, library, "-Xlinker", f"-rpath={library.parent}")

    def _sofie(self, case: Case) -> Path:
        return self._function(case, "sofie", lambda folder: [sofie.generate(case.model, folder), "-lblas"])

    def _tl2cgen(self, case: Case) -> Path:
        return self._function(case, "tl2cgen", lambda folder: [*tl2cgen.generate(case.model, folder)])

    def _function(self, case: Case, peer: str, generate: Callable[[Path], list[str | Path]]) -> Path:
        folder = self.harness.folder_of(case) / peer
        plugin = folder / "plugin.so"
        if plugin.exists():
            return plugin
        folder.mkdir(exist_ok=True)
        sources = generate(folder)
        print(f"compiling {case.name} for {peer}, once", file=sys.stderr)
        return _compile(plugin, BENCH / "peers" / "function.cpp", *sources)
