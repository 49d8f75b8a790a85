"""One row of the real TensorFlow graphs and of a TFLite file, against TensorFlow, which this installs."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import inloop
from suite.case import SHARED, Json
from suite.script import report
from suite.targets import figure

HERE, NETWORKS = Path(__file__).resolve().parent, SHARED.with_name("networks")
ROUNDS = 3


def start_tensorflow() -> subprocess.Popen[str]:
    prefix = subprocess.check_output([HERE.parent / "dev", "env", "tensorflow", "python=3.11", "pip"], text=True)
    python = [f"{prefix.strip()}/bin/python", "-I"]
    subprocess.run([*python, "-m", "pip", "install", "--quiet", "tensorflow-cpu==2.19.1"], check=True)
    command = [*python, str(HERE / "peers" / "tensorflow_times.py")]
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=quiet)


def own_seconds(*arguments: Path) -> float:
    result = json.loads(subprocess.check_output(["inloop", "bench", "--json", "--engine", "native", *arguments]))
    return float(result["engines"]["native"]["best_seconds"])


def compare(case: Json, peer: subprocess.Popen[str], folder: Path) -> Json:
    assert peer.stdin and peer.stdout
    path, start = NETWORKS / case["file"], time.perf_counter()
    model = inloop.Model(path, **case.get("options", {}))
    load, arrays = time.perf_counter() - start, np.load(f"{path}.npz")
    row = {info.name: arrays[f"in/{info.name}"][slice(1) if info.shape else 0] for info in model.inputs}
    np.savez(folder / "row.npz", **row)
    flags = [
        f"--shape={name}={','.join(map(str, shape))}"
        for name, shape in case.get("options", {}).get("shapes", {}).items()
    ]
    convert = [
        "inloop",
        "convert",
        str(path),
        "-f",
        "-o",
        str(folder / "model.onnx"),
        f"--outputs={','.join(case['outputs'])}",
    ]
    subprocess.run([*convert, *flags], check=True, stdout=subprocess.DEVNULL)
    own = other = float("inf")
    for _ in range(ROUNDS):
        print(path, folder / "row.npz", *case["outputs"], file=peer.stdin, flush=True)
        other = min(other, float(peer.stdout.readline()))
        own = min(own, own_seconds(folder / "model.onnx", folder / "row.npz"))
    return {"own": own, "ratio": other / own, "load": load}


def measure() -> Iterator[Json]:
    cases = json.loads((NETWORKS / "cases.json").read_text())
    timed = [case for case in cases if case["format"] == "graphdef" or case["file"].startswith("tflite_")]
    with tempfile.TemporaryDirectory() as folder, start_tensorflow() as peer:
        results = {case["file"]: compare(case, peer, Path(folder)) for case in timed}
    graphs = [result["ratio"] for name, result in results.items() if not name.endswith(".tflite")]
    yield figure("graphs over TensorFlow's session, geometric mean", float(np.exp(np.log(graphs).mean())), at_least=20)
    yield figure(
        "the muon response over TFLite", results["tflite_wremnants_muon_response.tflite"]["ratio"], at_least=25
    )
    exported = min(own_seconds(SHARED / "cms_deepjet.onnx") for _ in range(ROUNDS))
    yield figure(
        "time of DeepJet's graph over that of its ONNX", results["tf_deepjet.pb"]["own"] / exported, at_most=1.3
    )
    yield figure("the longest load", max(result["load"] for result in results.values()), "s", at_most=1)


if __name__ == "__main__":
    report(__doc__, measure)
