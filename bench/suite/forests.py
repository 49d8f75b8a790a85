"""Forests of every format: tables, single rows and loading, beside ONNX Runtime and the forests' own libraries."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import onnx

import inloop

from .case import SHARED, Case, Json, forest_case, plain_session
from .comparison import ESSENTIAL, Comparison
from .harness import Harness, HarnessError
from .libraries import LIBRARIES, trained, unpacked
from .peers import Peers
from .targets import best, figure, speedup
from .thresholds import draw_rows

ROWS = 2048
# Of an ONNX file. For a larger forest, tl2cgen's code takes minutes to compile.
MOST_BYTES_TO_COMPILE = 200_000
TARGETS = {
    "a table over batched ONNX Runtime": 15,
    "a table over TMVA::Reader": 40,
    "a table over XGBoost": 3,
    "a table over LightGBM": 3,
    "a table over tl2cgen": 3,
    "one row over ONNX Runtime": 14,
}


def race(rivals: dict[str, Callable[[], object]], seconds: float = 1) -> dict[str, float]:
    """Each one's least CPU time, over at least three rounds in which they take turns."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    while min(map(len, times.values())) < 3 or sum(map(sum, times.values())) < seconds:
        for name, call in rivals.items():
            start = time.thread_time()
            call()
            times[name].append(time.thread_time() - start)
    return {name: min(taken) for name, taken in times.items()}


def _with_free_batch(model: Path) -> bytes:
    proto = onnx.load(model)
    for value in (*proto.graph.input, *proto.graph.output):
        if value.type.tensor_type.shape.dim:
            value.type.tensor_type.shape.dim[0].dim_param = "batch"
    # ONNX Runtime at its best builds no maps.
    for node in proto.graph.node:
        if node.op_type == "ZipMap":
            output = next(value for value in proto.graph.output if value.name == node.output[0])
            output.CopyFrom(onnx.helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, None))
            node.CopyFrom(onnx.helper.make_node("Identity", node.input, node.output))
    return bytes(proto.SerializeToString())


def converted(harness: Harness, path: Path) -> Case:
    model = path.with_suffix(".onnx")
    command = [harness.build / "bin" / "inloop", "convert", path, "--rounds", "all", "--force", "-o", model]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return forest_case(path.stem, model)


@dataclass(frozen=True)
class Forests:
    harness: Harness
    cases: list[Case]
    peers: Callable[[], Peers | None]

    def forests(self) -> Iterator[Json]:
        gains: dict[str, dict[str, float]] = defaultdict(dict)
        loads: dict[str, float] = {}
        peers = self.peers()
        subjects: list[tuple[Case, Path | None]] = [(case, None) for case in self.cases if case.family == "trees"]
        for case, source in subjects + [(converted(self.harness, path), path) for path in self._files()]:
            times, load = self._time_table(case, source)
            compiled = peers if case.model.stat().st_size <= MOST_BYTES_TO_COMPILE else None
            row = Comparison(self.harness, 0.5, ESSENTIAL, compiled).run(case)
            if "tl2cgen" in row["contenders"]:
                times["tl2cgen"] = best(row, "tl2cgen")
            ours = times.pop("inloop")
            for peer, seconds in times.items():
                gains[f"a table over {peer}"][case.name] = seconds / ours
            gains["one row over ONNX Runtime"][case.name] = speedup(row)
            if load is not None:
                loads[case.name] = load
            found = ", ".join(
                f"{key} {by_case[case.name]:.3g}" for key, by_case in gains.items() if case.name in by_case
            )
            alone = best(row, "inloop")
            print(
                f"{case.name}: {1e9 * ours:.0f} ns a row in a table, {1e9 * alone:.0f} alone; {found}", file=sys.stderr
            )
        for name, target in TARGETS.items():
            if by_case := gains.get(name):
                yield figure(f"forests ({len(by_case)}), {name}", geometric_mean(by_case.values()), at_least=target)
                worst = min(by_case, key=by_case.__getitem__)
                yield figure(f"forests, {name}, worst case ({worst})", by_case[worst])
        name, worst = "forests, load time over their library's", max(loads, key=loads.__getitem__)
        yield figure(name, geometric_mean(loads.values()), at_most=1)
        yield figure(f"{name}, worst case ({worst})", loads[worst], at_most=1)
        folder = self.harness.folder("forests")
        for small, large in zip(trained(folder, 100), trained(folder, 1000), strict=True):
            times = race({"small": partial(inloop.Model, small), "large": partial(inloop.Model, large)})
            yield figure(
                f"forests, time to load ten times the trees ({small.name})", times["large"] / times["small"], at_most=15
            )

    def _files(self) -> list[Path]:
        """The real forests that their library can score, or else two that are trained here."""
        folder = self.harness.folder("forests")
        real = [path.with_suffix("") for path in sorted(SHARED.parent.glob("formats/*.npz"))]
        forests = [path for path in real if "trees" in inloop.Model(path, rounds="all").metadata["inloop.summary"]]
        return [unpacked(path, folder) for path in forests] or trained(folder, 100)

    def _time_table(self, case: Case, source: Path | None) -> tuple[dict[str, float], float | None]:
        """Seconds per row, and inloop's load time over the library's."""
        x = draw_rows(case.model, np.random.default_rng(0), ROWS)
        model, session = inloop.Model(case.model), plain_session(_with_free_batch(case.model))
        table = {model.inputs[0].name: x}
        rivals: dict[str, Callable[[], object]] = {
            "inloop": lambda: model.run_rows(table, threads=1)[model.outputs[-1].name],
            "batched ONNX Runtime": lambda: session.run(None, table)[-1],
        }
        load_ratio = None
        # XGBoost 3.1 and later cannot read the old binary format.
        if source is not None and source.suffix != ".model":
            library = LIBRARIES[model.metadata["inloop.format"]]
            load = library.loader(source)
            rivals[library.name] = partial(load(), x)
            loading = race({"ours": partial(inloop.Model, source, rounds="all"), "theirs": load}, 0.3)
            load_ratio = loading["ours"] / loading["theirs"]
            print(
                f"{case.name}: loads in {1e3 * loading['ours']:.1f} ms, {load_ratio:.2f} of its library's",
                file=sys.stderr,
            )
        answers = {name: np.asarray(call()).reshape(ROWS, -1) for name, call in rivals.items()}
        for name, answer in answers.items():
            if not np.allclose(answers["inloop"], answer, rtol=1e-4, atol=1e-4):
                raise HarnessError(f"{case.name}: inloop and {name} give different scores")
        return {name: seconds / ROWS for name, seconds in race(rivals).items()}, load_ratio
