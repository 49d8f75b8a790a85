"""This build beside that of an earlier commit."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .case import Case, Event
from .harness import Harness

CHECKOUT = Path(__file__).resolve().parents[2]
ROUNDS = 10


def build_commit(commit: str, folder: Path) -> Path:
    source, build = folder / commit / "source", folder / commit / "build"
    if not (build / "build.ninja").exists():
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        options = ["-DINLOOP_BUILD_PYTHON=ON", "-DINLOOP_BUILD_BENCH=ON", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]
        configure = ["cmake", "-G", "Ninja", "-S", str(source), "-B", str(build), *options]
        subprocess.run([*configure, f"-DPython_EXECUTABLE={sys.executable}"], check=True, stdout=sys.stderr)
    jobs = ["--parallel", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))]
    subprocess.run(["cmake", "--build", build, *jobs, "--target", "inloop_bench_all"], check=True, stdout=sys.stderr)
    return build


@dataclass(frozen=True)
class Builds:
    """Each figure is the earlier build's time over this one's. They take turns."""

    own: Harness
    earlier: Harness
    workers: list[subprocess.Popen[str]]

    def one_event(self, case: Case) -> float:
        """From C++."""

        def seconds(harness: Harness) -> float:
            return float(
                harness.measure("compare", case, contenders={"inloop": ""}, seconds=0.1)["contenders"]["inloop"]["best"]
            )

        own, earlier = zip(*((seconds(self.own), seconds(self.earlier)) for _ in range(ROUNDS)), strict=True)
        return float(min(earlier) / min(own))

    def from_python(self, model: Path, events: list[Event], are_tables: bool = False, **options: str) -> float:
        """For calls of many microseconds."""
        path = self.own.folder() / "events.pickle"
        path.write_bytes(pickle.dumps(events))
        job = json.dumps({"model": str(model), "events": str(path), "options": options, "are_tables": are_tables})

        def seconds(worker: subprocess.Popen[str]) -> float:
            assert worker.stdin and worker.stdout
            print(job, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        own, earlier = zip(*(map(seconds, self.workers) for _ in range(ROUNDS)), strict=True)
        return float(min(earlier) / min(own))


@contextmanager
def builds(own: Harness, commit: str) -> Iterator[Builds]:
    def worker(build: Path) -> subprocess.Popen[str]:
        paths = {"PYTHONPATH": str(build / "python"), "LD_LIBRARY_PATH": str(build / "lib")}
        command = [sys.executable, str(CHECKOUT / "bench" / "peers" / "build_times.py")]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | paths
        )

    earlier = build_commit(commit, own.folder("commits"))
    with worker(own.build) as first, worker(earlier) as second:
        yield Builds(own, Harness(own.build, earlier), [first, second])
