"""One row of real TensorFlow, TFLite and lwtnn files, against those libraries and tf2onnx's conversion.

It installs TensorFlow. lwtnn is in no registry, so it is timed only if INLOOP_LWTNN is a checkout of it.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import inloop
from suite.case import SHARED, Json
from suite.libraries import unpacked
from suite.script import report
from suite.targets import ANY_MODEL, figure

HERE, NETWORKS = Path(__file__).resolve().parent, SHARED.with_name("networks")
ROUNDS = 10


def environment(*name_and_packages: str) -> Path:
    return Path(subprocess.check_output([HERE.parent / "dev", "env", *name_and_packages], text=True).strip())


def start_tensorflow() -> subprocess.Popen[str]:
    """The wheel of 2.19 cannot run TFLite's Flex operators."""
    python = [str(environment("tensorflow-2.18", "python=3.11", "pip") / "bin" / "python"), "-I"]
    subprocess.run([*python, "-m", "pip", "install", "-q", "tensorflow-cpu==2.18.1", "tf2onnx==1.17.0"], check=True)
    command = [*python, str(HERE / "peers" / "tensorflow_times.py")]
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=quiet)


def own_seconds(*arguments: Path | str) -> float:
    command = ["inloop", "bench", "--json", "--engine", "native", "--seconds", "0.05", *arguments]
    return float(json.loads(subprocess.check_output(command))["engines"]["native"]["best_seconds"])


def first_row(path: Path, model: inloop.Model, folder: Path) -> dict[str, np.ndarray]:
    """Also saved, as row.npz."""
    arrays = np.load(f"{path}.npz")
    row = {info.name: arrays[f"in/{info.name}"][slice(1) if info.shape else 0] for info in model.inputs}
    np.savez(folder / "row.npz", **row)
    return row


def compare(case: Json, peer: subprocess.Popen[str], folder: Path) -> dict[str, float]:
    """The seconds of inloop, of the library, and of tf2onnx's file on inloop if that runs."""
    assert peer.stdin and peer.stdout
    path, row, exported = NETWORKS / case["file"], folder / "row.npz", folder / "tf2onnx.onnx"
    options = case.get("options", {})
    first_row(path, inloop.Model(path, **options), folder)
    flags = [f"--shape={name}={','.join(map(str, shape))}" for name, shape in options.get("shapes", {}).items()]
    exported.unlink(missing_ok=True)
    rounds = []
    for _ in range(ROUNDS):
        print(path, row, *case["outputs"], file=peer.stdin, flush=True)
        rounds.append({"library": float(peer.stdout.readline())})
        rounds[-1]["own"] = own_seconds(path, row, *flags, f"--outputs={','.join(case['outputs'])}")
        with contextlib.suppress(inloop.Error):  # tf2onnx fails on some, or leaves operators that ONNX lacks.
            inloop.Model(exported, engine="native")
            rounds[-1]["tf2onnx"] = own_seconds(exported, row)
    best = {name: min(times[name] for times in rounds) for name in rounds[0]}
    print(case["file"], *(f"{name} {1e6 * value:.2f} µs" for name, value in best.items()), sep=", ", file=sys.stderr)
    return best


def time_tensorflow(cases: list[Json], folder: Path) -> Iterator[Json]:
    with start_tensorflow() as peer:
        graphs = {case["file"]: compare(case, peer, folder) for case in cases if case["format"] == "graphdef"}
        muon = compare(next(case for case in cases if "muon_response" in case["file"]), peer, folder)
    gain = geometric_mean(times["library"] / times["own"] for times in graphs.values())
    yield figure(f"graphs ({len(graphs)}) over TensorFlow's session", gain, at_least=20)
    gains = {name: times["tf2onnx"] / times["own"] for name, times in graphs.items() if "tf2onnx" in times}
    worst = min(gains, key=gains.__getitem__)
    yield figure(f"graphs ({len(gains)}) over tf2onnx's files, worst case ({worst})", gains[worst], at_least=ANY_MODEL)
    yield figure("the muon response over TFLite", muon["library"] / muon["own"], at_least=25)
    exported = min(own_seconds(SHARED / "cms_deepjet.onnx") for _ in range(ROUNDS))
    yield figure(
        "time of DeepJet's graph over that of its ONNX", graphs["tf_deepjet.pb"]["own"] / exported, at_most=1.3
    )


def over_lwtnn(checkout: Path, folder: Path, *flags: str) -> float:
    path, program = NETWORKS / "lwtnn_deepcsv.json.gz", folder / "lwtnn"
    headers = [
        checkout / "include",
        Path(sys.prefix, "include", "eigen3"),
        environment("boost", "libboost-headers") / "include",
    ]
    sources = [
        checkout / "src" / f"{name}.cxx" for name in ("Exceptions", "LightweightNeuralNetwork", "Stack", "parse_json")
    ]
    command = [
        os.environ.get("CXX", "c++"),
        *flags,
        "-DNDEBUG",
        "-include",
        "cassert",
        "-w",
        *(f"-I{each}" for each in headers),
    ]
    subprocess.run([*command, HERE / "peers" / "lwtnn.cpp", *sources, "-o", program], check=True)
    model, file = inloop.Model(path), unpacked(path, folder)
    row = np.nan_to_num(first_row(path, model, folder)["features"])
    theirs, own = [], []
    for _ in range(ROUNDS):
        printed = subprocess.check_output([program, file], input=" ".join(map(str, row[0])), text=True)
        theirs.append(float(printed.split()[0]))
        own.append(own_seconds(path, folder / "row.npz"))
        np.testing.assert_allclose(float(printed.split()[1]), model.run(row)["score"][0, 0], rtol=1e-3)
    return min(theirs) / min(own)


def time_loads(cases: list[Json]) -> Json:
    seconds = {}
    for case in cases:
        options, start = dict(case.get("options", {})), time.process_time()
        options |= {"weights": NETWORKS / options["weights"]} if "weights" in options else {}
        inloop.Model(NETWORKS / case["file"], **options)
        seconds[case["file"]] = time.process_time() - start
    worst = max(seconds, key=seconds.__getitem__)
    return figure(f"loading a network, worst case ({worst})", seconds[worst], "s", at_most=1)


def measure() -> Iterator[Json]:
    if not NETWORKS.is_dir():
        return
    cases = json.loads((NETWORKS / "cases.json").read_text())
    yield time_loads([case for case in cases if not case.keys() & {"refused", "may_be_refused"}])
    with tempfile.TemporaryDirectory() as folder:
        yield from time_tensorflow(cases, Path(folder))
        if "INLOOP_LWTNN" in os.environ:
            for flags in ("-O2", "-O3 -march=native"):
                gain = over_lwtnn(Path(os.environ["INLOOP_LWTNN"]), Path(folder), *flags.split())
                yield figure(f"DeepCSV over lwtnn, built with {flags}", gain, at_least=10)


if __name__ == "__main__":
    report(__doc__, measure)
