"""One table of cases, and a real tagger, through every front end: the same bits or the same error from all."""

import json
import re
import runpy
from pathlib import Path

import awkward as ak
import numpy as np
import onnx
import onnxruntime
import pytest

import front_ends as ends
import inloop
from column_cases import CASES, EVENTS
from command import needs_command

uproot = pytest.importorskip("uproot")

FRONT_ENDS = ["score", "arrow", "dask-awkward", "define", "C++", "apply", "flags", "Dask"]
SLOW = ("C++", "apply", "flags", "Dask")
"""Each case starts a process or compiles anew. On every change these take one case in twelve."""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("columns") / "events.root"
    with uproot.recreate(path) as written:
        written.mkrntuple("Events", EVENTS)
    return path


@pytest.fixture(scope="module")
def client(root):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def through(front_end, request, events, file, paths, engine, columns, options, depth, cpp_inputs, arrange=list):
    models = paths if paths[0].suffix == ".json" else arrange([inloop.Model(path, engine) for path in paths])
    if front_end == "arrow":
        pytest.importorskip("pyarrow")
        events = ak.to_arrow_table(events, extensionarray=False)
    if front_end == "dask-awkward":
        # Of two partitions with a fault each, either may be reported.
        events = pytest.importorskip("dask_awkward").from_awkward(events, 2 if depth else 1)
    if front_end in ("score", "arrow", "dask-awkward"):
        return ends.by_score(events, models, columns, options, depth)
    root = request.getfixturevalue("root")
    output = request.getfixturevalue("tmp_path") / "out.root"
    if front_end == "apply":
        return ends.by_apply(root, file, models, columns, options, output)
    if front_end == "flags":
        return ends.by_flags(root, file, paths, engine, columns, options, output)
    cluster = {"executor": request.getfixturevalue("client"), "npartitions": 1} if front_end == "Dask" else {}
    df = root.RDataFrame("Events", str(file), **cluster)
    if front_end == "C++":
        return ends.by_cpp(root, df, paths, engine, cpp_inputs, options, arrange)
    return ends.by_define(root, df, models, columns, options, front_end == "Dask" and depth == 2)


def marks(front_end, is_quick):
    deep = front_end == "Dask" or (front_end in SLOW and not is_quick)
    return [pytest.mark.deep] * deep + [needs_command] * (front_end in ("apply", "flags"))


WAYS = [(end, "arguments") for end in FRONT_ENDS] + [(end, "saved") for end in FRONT_ENDS] + [("score", "by hand")]


@pytest.mark.parametrize(
    ("front_end", "given", "case"),
    [
        pytest.param(end, given, case, id=f"{end}, {given}: {case.name}", marks=marks(end, (i + k) % 12 == 2))
        for k, (end, given) in enumerate(WAYS)
        for i, case in enumerate(CASES)
        # The command takes models that are arranged from a recipe's file alone.
        if (end, given) != ("flags", "arguments") or case.arrange is list
    ],
)
def test_the_table(request, file, tmp_path, front_end, given, case):
    paths = [tmp_path / f"model{i}.onnx" for i in range(len(case.protos))]
    for proto, path in zip(case.protos, paths, strict=True):
        onnx.save(proto, path)
    is_error = isinstance(case.expected, str)
    depth = 0 if is_error else ends.depth_of(case.expected)

    def scores():
        asked = (case.engine, case.columns, case.options)
        if given == "arguments":
            return through(
                front_end, request, EVENTS, file, paths, *asked, depth, ends.cpp_inputs(case.columns), case.arrange
            )
        if given == "saved":
            models = case.arrange([inloop.Model(path, case.engine) for path in paths])
            recipe = ends.saved(tmp_path / "recipe.json", models, *asked[1:])
        else:
            recipe = ends.written_by_hand(tmp_path / "recipe.json", paths, *asked, case.arrange)
        return through(front_end, request, EVENTS, file, [recipe], case.engine, None, {}, depth, "{}")

    if not is_error:
        ends.assert_same_bits(scores(), case.expected)
        return
    with pytest.raises(ends.Refused) as refusal:
        scores()
    assert re.search(case.expected, str(refusal.value))
    assert refusal.value.in_loop in (case.in_loop, None)


EXAMPLE = runpy.run_path(Path(__file__).resolve().parents[3] / "examples" / "particlenet.py")


def variables_by_numpy(event):
    """Those of examples/particlenet.py, each kind with its members' jets and their order."""
    x = {name: ak.to_numpy(event[name]).astype(np.float64) for name in event.fields if name != "nJet"}

    def of(prefix, index):
        return lambda name: x[f"{prefix}_{name}"][x[index].astype(int) if index else ...]

    def wrapped(angle):
        return (angle + np.pi) % (2 * np.pi) - np.pi

    pf, link, jet = of("PFCands", "JetPFCands_pFCandsIdx"), of("JetPFCands", None), of("Jet", "JetPFCands_jetIdx")
    zeros = np.zeros(len(link("pt")))
    with np.errstate(all="ignore"):
        candidates = {
            "deta": pf("eta") - jet("eta"),
            "dphi": wrapped(pf("phi") - jet("phi")),
            "pt_log": np.log(link("pt")),
            "energy_log": np.log(np.sqrt((link("pt") * np.cosh(pf("eta"))) ** 2 + pf("mass") ** 2)),
            "eta": pf("eta"),
            "charge": pf("charge"),
            "frompv": zeros + 3,
            "nlostinnerhits": pf("lostInnerHits"),
            "track_chi2": pf("trkChi2"),
            "track_qual": pf("trkQuality"),
            "dz": pf("dz"),
            "dzsig": abs(pf("dz") / pf("dzErr")),
            "dxy": pf("d0"),
            "dxysig": abs(pf("d0") / pf("d0Err")),
            "etarel": link("btagEtaRel"),
            "pperp_ratio": link("btagPtRatio"),
            "ppara_ratio": link("btagPParRatio"),
            "trackjet_d3d": link("btagSip3dVal"),
            "trackjet_d3dsig": link("btagSip3dSig"),
            "trackjet_dist": -link("btagJetDistVal"),
        } | dict.fromkeys(["trackjet_decayL", "npixhits", "nstriphits"], zeros)
    candidates["mask"] = zeros + 1
    near, jet = of("JetSVs", None), of("Jet", "JetSVs_jetIdx")

    def sv(name):
        """NaN for the index -1, which the file's replace_inf_value turns into the example's 0."""
        return np.append(x[f"SV_{name}"], np.nan)[near("sVIdx").astype(int)]

    vertices = {
        "deta": sv("eta") - jet("eta"),
        "dphi": wrapped(sv("phi") - jet("phi")),
        "pt_log": np.log(near("pt")),
        "eta": sv("eta"),
        "ntrack": near("ntracks"),
        "chi2": near("normchi2"),
        "mask": np.ones(len(near("pt"))),
    } | {name: near(name) for name in ("mass", "dxy", "dxysig", "d3d", "d3dsig")}
    return {"pf": (candidates, link("jetIdx"), link("pt")), "sv": (vertices, near("jetIdx"), near("dxysig"))}


def jet_by_numpy(kinds, jet, settings):
    inputs = {}
    for name in settings["input_names"]:
        variables, owners, keys = kinds[name[:2]]
        members = np.flatnonzero(owners == jet)
        members = members[np.argsort(-keys[members], kind="stable")][: settings[name]["max_length"]]
        rows = []
        for variable in settings[name]["var_names"]:
            info = settings[name]["var_infos"][variable]
            raw = variables[re.sub("^(jet_)?(pfcand|sv)_", "", variable)][members]
            raw = np.where(np.isfinite(raw), raw, info["replace_inf_value"])
            scaled = np.clip((raw - info["median"]) * info["norm_factor"], info["lower_bound"], info["upper_bound"])
            padding = max(settings[name]["min_length"] - len(members), 0)
            rows.append(np.pad(scaled, (0, padding), constant_values=info["pad"]))
        inputs[name] = np.array([rows], np.float32)
    return inputs


@pytest.fixture(scope="module")
def particlenet(shared):
    file, path = shared / "events" / "pfnano.root", shared / "models" / "cms_hlt_particlenet_ak4.onnx"
    preprocess = shared / "taggers" / "cms_hlt_particlenet_ak4.preprocess.json"
    events = uproot.open(file)["Events"].arrays(
        filter_name="/^(nJet|Jet_(eta|phi)|(JetPFCands|JetSVs|PFCands|SV)_.*)$/"
    )
    columns = inloop.weaver(preprocess, EXAMPLE["VARIABLES"], groups=EXAMPLE["GROUPS"])
    return events, file, path, preprocess, columns, inloop.score(events, path, columns)


def test_particlenet_agrees_with_numpy_and_onnx_runtime(particlenet):
    events, _, path, preprocess, _, scores = particlenet
    settings, session = json.loads(preprocess.read_text()), onnxruntime.InferenceSession(path)
    expected = []
    for event in events:
        kinds = variables_by_numpy(event)
        expected += [session.run(None, jet_by_numpy(kinds, jet, settings))[0][0] for jet in range(event.nJet)]
    assert str(scores.type) == "10 * var * 7 * float32"
    assert len(expected) == 64
    np.testing.assert_allclose(ak.to_numpy(ak.flatten(scores)), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("front_end", [pytest.param(name, marks=marks(name, True)) for name in FRONT_ENDS])
def test_particlenet_has_the_same_bits_everywhere(request, tmp_path, particlenet, front_end):
    events, file, path, preprocess, columns, scores = particlenet
    recipe = ends.saved(tmp_path / "recipe.json", path, columns, {})
    got = through(front_end, request, events, file, [recipe], "auto", None, {}, 1, "{}")
    ends.assert_same_bits(got, ends.flattened(scores, 1))
    if front_end != "flags":
        cpp = ends.cpp_weaver(preprocess, EXAMPLE["VARIABLES"], EXAMPLE["GROUPS"])
        ends.assert_same_bits(through(front_end, request, events, file, [path], "auto", columns, {}, 1, cpp), got)


def test_particlenet_on_an_rntuple_and_on_coffea(root, shared, particlenet):
    _, file, path, _, columns, scores = particlenet
    df = root.RDataFrame("Events", str(shared / "events" / "pfnano_rntuple.root"))
    ends.assert_same_bits(ends.by_define(root, df, path, columns, {}), ends.flattened(scores, 1))
    nanoevents = pytest.importorskip("coffea.nanoevents")
    for mode in ("virtual", "dask"):
        factory = nanoevents.NanoEventsFactory.from_root(
            {file: "Events"}, schemaclass=nanoevents.PFNanoAODSchema, mode=mode
        )
        ends.assert_same_bits(ends.by_score(factory.events(), path, columns, {}, 2), scores.tolist())
