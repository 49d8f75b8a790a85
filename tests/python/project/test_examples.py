"""The scripts in examples/, run as a user would."""

import itertools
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


def events_of(script, monkeypatch, *columns):
    """The script's names, and those columns of each event of its frame."""
    monkeypatch.syspath_prepend(EXAMPLES)
    names = runpy.run_path(EXAMPLES / script)
    arrays = names["df"].AsNumpy(columns)
    return names, [[np.array(value) for value in event] for event in zip(*map(arrays.get, columns), strict=True)]


def plain_tagger(model):
    session = onnxruntime.InferenceSession(model)
    return lambda row: session.run(None, {"jet": np.float32([row])})[0][0]


def test_top_reconstruction(monkeypatch):
    vector = pytest.importorskip("vector")
    columns = [f"Jet_{field}" for field in ("pt", "eta", "phi", "mass", "btag")] + ["Muon_eta", "Muon_phi"]
    names, events = events_of("top_reconstruction.py", monkeypatch, *columns, "top_score", "top_mass", "top_b")
    tagger, found = plain_tagger(names["toys"].jet_tagger()), 0
    for pt, eta, phi, mass, btag, mu_eta, mu_phi, *got in events[:150]:
        jets = [vector.obj(pt=a, eta=b, phi=c, mass=d) for a, b, c, d in np.float64([pt, eta, phi, mass]).T]
        mu, best = vector.obj(pt=1, eta=float(mu_eta[0]), phi=float(mu_phi[0])), [-1, -1, -1]
        for w1, w2, b in itertools.permutations(np.flatnonzero(pt > 30)[:5], 3):
            w = jets[w1] + jets[w2]
            top = w + jets[b]
            score = tagger([w.mass / 80, top.mass / 173, mu.deltaR(jets[b]), btag[b]])[0]
            best = [score, top.mass, b] if w1 < w2 and score > best[0] else best
        np.testing.assert_allclose(got, best, rtol=1e-5)
        found += best[2] >= 0
    assert 50 < found < 120


def test_mass_scan(monkeypatch, capsys):
    names, events = events_of("mass_scan.py", monkeypatch, "event", "Jet_pt", "MET_pt", "p_300", "p_500", "p_800")
    folds = [(plain_tagger(model), mean, std) for model, mean, std in names["TRAINED"]]
    for event, pt, met, *got in events:
        tagger, mean, std = folds[int(event) % 2]
        rows = [[pt.sum(), pt.max() if len(pt) else np.nan, met, mass] for mass in (300, 500, 800)]
        np.testing.assert_allclose(got, [tagger((np.array(row) - mean) / std)[0] for row in rows], rtol=1e-5)
    assert len({mean for line in capsys.readouterr().out.splitlines() for mean in line.split()[1:]}) == 9


def test_ensemble(monkeypatch, capsys):
    columns = [f"Jet_{field}" for field in ("pt", "eta", "mass", "btag", "BvsL", "class")]
    names, events = events_of("ensemble.py", monkeypatch, *columns)
    pt, eta, mass, btag, discriminant, classes = map(np.concatenate, zip(*events, strict=True))
    taggers = [plain_tagger(names["toys"].jet_tagger(seed)) for seed in (1, 2, 3)]
    flavour = np.median([list(map(tagger, np.stack([np.log(pt), eta, mass, btag], 1))) for tagger in taggers], axis=0)
    np.testing.assert_allclose(discriminant, flavour[:, 2] / (flavour[:, 2] + flavour[:, 0]), rtol=1e-5)
    np.testing.assert_array_equal(classes, flavour.argmax(1))
    assert number_after("mean discriminant", capsys.readouterr().out) == pytest.approx(discriminant.mean(), abs=1e-3)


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
