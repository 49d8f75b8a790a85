"""`inloop apply` with a set for each object."""

import json

import awkward as ak
import numpy as np
import pytest
import uproot

import agreement
from command import inloop, needs_command, save
from inloop import Group, apply, weaver

pytestmark = [needs_command, pytest.mark.usefixtures("root")]


def read(path, name="score"):
    with uproot.open(path) as file:
        return file["Events"][name].array()


@pytest.fixture
def events(tmp_path):
    columns = {"parts": [[[1.0, 2.0, 3.0], []], [], [[4.0]]], "pt": [[10.0, 20.0], [], [30.0]]}
    columns |= {"flat": [[1.0, 9.0, 3.0, 2.0], [], [4.0]], "owner": [[0, -1, 0, 0], [], [0]], "n": [2, 0, 1]}
    with uproot.recreate(tmp_path / "in.root") as file:
        file.mkrntuple("Events", ak.Array(columns))
    return tmp_path / "in.root"


def test_a_class_of_each_constituent_is_a_nested_branch(tmp_path, events):
    graph = "(float[b, n, 1] x) => (float[b, n, 2] y) { m = Neg(x) y = Concat<axis = 2>(x, m) }"
    inloop("apply", save(tmp_path, graph), events, "-o", tmp_path / "out.root", "-c", "parts + pt", "-s", "score=y[1]")
    assert read(tmp_path / "out.root").tolist() == [[[-11, -12, -13], []], [], [[-34]]]


def test_a_group_with_a_pad_value_for_each_feature_and_an_inverted_mask(tmp_path, events):
    graph = "(float[1, 2, 2] x, float[1, 2] m) => (float[1, 2, 2] y, float[1, 2] z) { y = Identity(x) z = Identity(m) }"
    options = ["-c", "x=flat,min(flat, 2)", "--group", "owner,n,flat", "--mask", "m=!x", "--features", "last"]
    options += ["--pad-to", 2, "--truncate-to", 2, "--pad-value=-1,-2", "-s", "y=y", "-s", "z=z"]
    inloop("apply", save(tmp_path, graph), events, "-o", tmp_path / "out.root", *options)
    rows = [[3, 2, 2, 2, -1, -2, -1, -2], [], [4, 2, -1, -2]]
    assert [ak.ravel(event).tolist() for event in read(tmp_path / "out.root", "y")] == rows
    assert [ak.ravel(event).tolist() for event in read(tmp_path / "out.root", "z")] == [[0, 0, 1, 1], [], [0, 1]]


def tagger_variables(settings):
    """Formulas that Python reads alike. They give the tagger real sets and plausible values, but not CMS's own."""
    pf = {"deta": "PFCands_eta[JetPFCands_pFCandsIdx] - Jet_eta[JetPFCands_jetIdx]", "pt_log": "log(JetPFCands_pt)"}
    pf |= {"dphi": "sin(PFCands_phi[JetPFCands_pFCandsIdx] - Jet_phi[JetPFCands_jetIdx])"}
    pf |= {"charge": "PFCands_charge[JetPFCands_pFCandsIdx]", "trackjet_d3dsig": "JetPFCands_btagSip3dSig"}
    sv = {"deta": "JetSVs_deltaR", "dphi": "JetSVs_phirel", "pt_log": "log(JetSVs_pt)", "mass": "JetSVs_mass"}
    names = settings["pf_features"]["var_names"] + settings["sv_features"]["var_names"]
    given = {f"jet_pfcand_{name}": text for name, text in pf.items()} | {
        f"jet_sv_{name}": text for name, text in sv.items()
    }
    return {name: "JetSVs_dxy" if "_sv_" in name else "JetPFCands_btagPtRatio" for name in names} | given


def tagger_input(setting, event, table, variables, jet):
    members = np.flatnonzero(event[f"{table}_jetIdx"] == jet)
    members = members[np.argsort(-event[f"{table}_pt"][members], kind="stable")][: setting["max_length"]]
    rows = []
    for name in setting["var_names"]:
        info = setting["var_infos"][name]
        x = (
            np.ones(len(members))
            if name.endswith("mask")
            else eval(variables[name], {"log": np.log, "sin": np.sin}, event)[members]
        )
        x = (np.where(np.isfinite(x), x, info["replace_inf_value"]) - info["median"]) * info["norm_factor"]
        padding = [info["pad"]] * (setting["min_length"] - len(x))
        rows.append([*np.clip(x, info["lower_bound"], info["upper_bound"]), *padding])
    return np.array([rows], "f4")


def test_particlenet_on_real_jets(tmp_path, shared):
    model = shared / "models" / "cms_hlt_particlenet_ak4.onnx"
    preprocess = shared / "taggers" / "cms_hlt_particlenet_ak4.preprocess.json"
    settings = json.loads(preprocess.read_text())
    variables = tagger_variables(settings)
    tables = {"pf": "JetPFCands", "sv": "JetSVs"}
    options = [f"--var={name}={formula}" for name, formula in variables.items()]
    options += [f"--group={kind}_*={table}_jetIdx,nJet,{table}_pt" for kind, table in tables.items()]
    path = shared / "events" / "pfnano.root"
    inloop("apply", model, path, "-t", "Events", "-o", tmp_path / "tree.root", "--preprocess", preprocess, *options)
    found = read(tmp_path / "tree.root")

    session = agreement.session(str(model))
    expected = []
    with uproot.open(path) as file:
        events = file["Events"].arrays(
            filter_name=["nJet", "Jet_eta", "Jet_phi", "JetPFCands_*", "JetSVs_*", "PFCands_*"]
        )
    for entry in events:
        event = {name: np.asarray(entry[name]) for name in entry.fields}
        event = {name: x.astype("f8") if x.dtype.kind == "f" else x for name, x in event.items()}
        for jet in range(entry.nJet):
            feed = {
                name: tagger_input(settings[name], event, tables[name[:2]], variables, jet)
                for name in settings["input_names"]
            }
            expected.append(session.run(None, feed)[0][0])
    assert len(expected) == 64 and ak.num(found).tolist() == (events.nJet * len(expected[0])).tolist()
    np.testing.assert_allclose(ak.ravel(found).to_numpy().reshape(64, -1), expected, rtol=1e-4, atol=1e-5)

    groups = {f"{kind}_*": Group(f"{table}_jetIdx", "nJet", f"{table}_pt") for kind, table in tables.items()}
    apply(
        model,
        shared / "events" / "pfnano_rntuple.root",
        tmp_path / "twin.root",
        weaver(preprocess, variables, groups=groups),
    )
    assert read(tmp_path / "twin.root").tolist() == found.tolist()
