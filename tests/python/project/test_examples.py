"""The scripts in examples/, run as a user would."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import inloop

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
MODEL = EXAMPLES / "higgs" / "higgs.onnx"

pytestmark = pytest.mark.usefixtures("root")


def run(script, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / script, *arguments], text=True)


def number_after(words, output):
    return float(re.search(words + r"[^:]*: (\S+)", output)[1])


@pytest.fixture(scope="module")
def dataset():
    return runpy.run_path(EXAMPLES / "higgs" / "dataset.py")


@pytest.fixture(scope="module")
def signal(root, dataset):
    columns = root.RDataFrame("sig_tree", str(dataset["FILE"])).AsNumpy(dataset["FEATURES"])
    return np.stack([columns[name] for name in dataset["FEATURES"]], axis=1)


def scores(model, features):
    return onnxruntime.InferenceSession(model).run(None, {"features": features})[0]


@pytest.mark.parametrize("script", ["per_event.py", "dask_cluster.py"])
def test_per_event(script, signal):
    assert number_after("above 0.5", run(script)) == (scores(MODEL, signal) > 0.5).sum()


def test_per_event_compiled(dataset, signal):
    program = Path(inloop.__file__).parents[2] / "examples" / "per_event"
    if not program.exists():
        pytest.skip("the examples have not been built")
    output = subprocess.check_output([program, MODEL, dataset["FILE"]], text=True)
    assert number_after("above 0.5", output) == (scores(MODEL, signal) > 0.5).sum()


def test_per_jet():
    assert 0.1 < number_after("mean probability", run("per_jet.py")) < 0.6


def test_set_model():
    assert number_after("largest change", run("set_model.py")) < 1e-6


def test_folds():
    output = run("folds.py")
    assert number_after("jets scored", output) == number_after("jets above", output) > 1000


def test_tagger():
    output = run("tagger.py")
    assert "grouped by Cand_jetIdx, in falling Cand_pt, truncated to 16" in output
    assert number_after("without a score", output) == 0
    assert 0.3 < number_after("mean score", output) < 0.7


def test_mass_scan():
    means = [line.split(": ")[1].split() for line in run("mass_scan.py").splitlines()]
    assert len(means) == 4
    assert len({mean for line in means for mean in line}) == 12


@pytest.mark.deep
def test_particlenet(shared):
    name = "cms_hlt_particlenet_ak4"
    files = f"models/{name}.onnx", f"taggers/{name}.preprocess.json", "events/pfnano.root"
    assert 0 < number_after("b jet", run("particlenet.py", *(shared / file for file in files))) < 1


def test_coffea(shared):
    pytest.importorskip("coffea")
    output = run("coffea_jets.py", shared / "events" / "nanoAOD_2015_CMS_Open_Data_ttbar.root")
    assert 0.1 < number_after("mean score", output) == number_after("lazily", output) < 0.6


def test_jagged():
    assert run("jagged.py") == "probabilities: 3 * var * 3 * float32\n"


def test_the_demo(tmp_path):
    output = run("higgs/demo.py", tmp_path / "scores.png")
    assert len(re.findall(r"(native|ort) +[\d,]+ events per second", output)) == 2
    assert number_after("largest difference", output) < 1e-5
    assert number_after("AUC", output) > 0.77
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")


def test_training_gives_the_model_that_is_kept(signal, tmp_path):
    run("higgs/train.py", tmp_path / "new.onnx")
    # Not equal, since training amplifies the last bits of another BLAS.
    assert np.corrcoef(scores(tmp_path / "new.onnx", signal).T, scores(MODEL, signal).T)[0, 1] > 0.95
