"""Real models over real event files in a threaded frame, against the onnxruntime package."""

import numpy as np
import onnxruntime
import pytest

import inloop
from frames import values
from inloop.rdf import Columns, Mask, define

NANO = "Events", "nanoAOD_2015_CMS_Open_Data_ttbar.root"
MUONS = "Events", "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root"
HZZ = "events", "uproot-HZZ.root"
ZMUMU = "events", "uproot-Zmumu.root"


def open_events(root, shared, source):
    return root.RDataFrame(source[0], str(shared / "events" / source[1]))


def reference(path):
    session = onnxruntime.InferenceSession(path)
    return lambda **inputs: session.run(None, inputs)[-1].ravel()


def objects(event):
    """A row for each object of an event's columns, with the scalars repeated."""
    return np.stack(np.broadcast_arrays(*(np.array(column, np.float32, ndmin=1) for column in event)), axis=1)


def assert_agree(scores, expected):
    assert [np.size(event) for event in scores] == [np.size(event) for event in expected]
    scores, expected = (np.concatenate([np.ravel(event) for event in events]) for events in (scores, expected))
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-5 + 1e-4 * np.abs(expected).max())


def read(df, columns):
    """Each event's score, and its columns. AsNumpy would give unsigned char as text."""
    for i, name in enumerate(columns):
        df = df.Alias(f"alias{i}", name).Define(f"number{i}", f"alias{i} * 1.0")
    scores, *read_columns = values(df, "score", *(f"number{i}" for i in range(len(columns))))
    return scores, list(zip(*read_columns, strict=True))


@pytest.mark.parametrize(
    ("source", "file", "columns"),
    [
        (NANO, "mu2e_trkqual", ["Jet_eta", "Jet_phi", "Jet_area", "Jet_puId", "Jet_nConstituents", "nJet", "MET_phi"]),
        (NANO, "omlt_lightgbm_regressor", ["Muon_eta", "Muon_tightId", "Muon_charge", "event"]),
        (MUONS, "sofie_higgs", ["Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge", "nMuon", "Muon_mass", "Muon_pt"]),
        (HZZ, "eic_tagger_transport", ["Jet_Px", "Jet_Py", "Jet_ID", "MET_px"]),
        (ZMUMU, "alice_ds_bdt", ["pt1", "eta1", "phi1", "Q1", "pt2", "eta2", "phi2", "M"]),
    ],
)
def test_events_and_objects(threaded_root, shared, source, file, columns):
    path = shared / "models" / f"{file}.onnx"
    model, run = inloop.Model(path), reference(path)
    scores, events = read(define(open_events(threaded_root, shared, source), "score", model, columns), columns)
    assert_agree(scores, [[run(**{model.inputs[0].name: row[None]}) for row in objects(event)] for event in events])


def test_deepsets_over_jets(threaded_root, shared):
    path, columns = shared / "models" / "deepsets.onnx", ["Jet_Px", "Jet_Py", "Jet_Pz", "Jet_E"]
    df = define(
        open_events(threaded_root, shared, HZZ), "score", path, {"particles": columns, "mask": Mask("particles")}
    )
    scores, events = read(df, columns)
    run = reference(path)
    assert sum(len(event[0]) == 0 for event in events) == 716
    assert_agree(scores, [run(particles=objects(e)[None], mask=np.ones((1, len(e[0])), bool)) for e in events])


def test_particlenet_with_two_padded_sets(threaded_root, shared):
    path = shared / "models" / "cms_hlt_particlenet_ak4.onnx"
    run = reference(path)
    jet, muon = ["Jet_eta", "Jet_phi", "Jet_area"], ["Muon_eta", "Muon_phi"]
    inputs = {
        "pf_points": Columns(jet[:2], pad_to=20),
        "pf_features": Columns((jet * 8)[:23], pad_to=20),
        "pf_mask": Mask("pf_points"),
        "sv_points": Columns(muon, pad_to=5),
        "sv_features": Columns((muon * 6)[:11], pad_to=5),
        "sv_mask": Mask("sv_points"),
    }
    df = open_events(threaded_root, shared, NANO).Filter("event % 8 == 0")
    scores, events = read(define(df, "score", inloop.Model(path), inputs), jet + muon)

    def padded(prefix, columns, features, length):
        table = np.vstack([objects(columns).T, np.ones(len(columns[0]), np.float32)])
        table = np.pad(table, ((0, 0), (0, max(length - table.shape[1], 0))))[None]
        rows = np.arange(features) % len(columns)
        return {f"{prefix}_points": table[:, :2], f"{prefix}_features": table[:, rows], f"{prefix}_mask": table[:, -1:]}

    assert_agree(scores, [run(**padded("pf", e[:3], 23, 20), **padded("sv", e[3:], 11, 5)) for e in events])


def test_sofie_higgs_scores_natively_as_on_ort(threaded_root, shared):
    path = shared / "models" / "sofie_higgs.onnx"
    file = f"{threaded_root.gROOT.GetTutorialDir()}/machine_learning/data/Higgs_data.root"
    columns = ["m_jj", "m_jjj", "m_lv", "m_jlv", "m_bb", "m_wbb", "m_wwbb"]
    model = inloop.Model(path)
    assert model.engine == "native"
    df = define(threaded_root.RDataFrame("sig_tree", file), "native", model, columns)
    native, ort = values(define(df, "ort", inloop.Model(path, "ort"), columns), "native", "ort")
    assert len(native) == 10_000
    assert_agree(native, ort)
