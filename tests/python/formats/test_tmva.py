"""TMVA's weight files, against TMVA::Reader."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import inloop
from trained import NAMES, assert_scores, probes, table

pytest.importorskip("ROOT")
from tmva_training import reader_scores, train, train_categories  # noqa: E402

pytestmark = pytest.mark.xdist_group("tmva")
X = table(150, seed=1)[0]
BDT, MLP = "BDT:NTrees=20:", "MLP:NCycles=4:HiddenLayers=5,3:"
GRAD, TANH = BDT + "BoostType=Grad", MLP + "VarTransform=N:NeuronType=tanh"
DL = "DL:Architecture=CPU:TrainingStrategy=LearningRate=1e-2,BatchSize=50,MaxEpochs=2:VarTransform=N:Layout="
REFUSED = {
    "Likelihood:!V": 'method "Likelihood"',
    BDT + "UseFisherCuts:MinLinCorrForFisher=0.1": "Fisher cuts",
    BDT + "VarTransform=G": 'transform "Gauss"',
}
TRANSFORMS = ["N", "D", "P", "N,D,P", "D_Signal", "N(mass,pt),P(eta,hits,pt)"]
METHODS = {
    "Classification": [
        GRAD,
        *(BDT + f"BoostType={boost}" for boost in ("AdaBoost", "RealAdaBoost", "AdaCost", "Bagging")),
        *(BDT + f"BoostType={boost}:!UseYesNoLeaf" for boost in ("AdaBoost", "Bagging")),
        BDT + "MaxDepth=8:MinNodeSize=1:PruneMethod=CostComplexity:PruneStrength=30",
        BDT + "DoPreselection",
        *(BDT + f"VarTransform={transform}" for transform in TRANSFORMS),
        TANH,
        *(MLP + f"VarTransform=N:NeuronType={neuron}" for neuron in ("sigmoid", "ReLU", "radial", "linear")),
        MLP + "VarTransform=D,N:EstimatorType=MSE:UseRegulator:CalculateErrors",
        "Fisher:!V",
        "LD:VarTransform=P",
        DL + "DENSE|6|RELU,BNORM,DENSE|5|SOFTSIGN,DENSE|4|GAUSS,DENSE|1|LINEAR:ErrorStrategy=CROSSENTROPY",
        DL + "DENSE|6|SYMMRELU,DENSE|5|FTANH,DENSE|4|SIGMOID,DENSE|1|LINEAR:ErrorStrategy=SUMOFSQUARES",
    ],
    "Multiclass": [
        DL + "DENSE|5|TANH,DENSE|3|LINEAR:ErrorStrategy=MUTUALEXCLUSIVE",
        GRAD,
        GRAD + ":VarTransform=P",
        TANH,
        MLP + "VarTransform=N:NeuronType=ReLU:EstimatorType=CE",
    ],
    "Regression": [
        GRAD,
        GRAD + ":VarTransform=N,D",
        BDT + "BoostType=AdaBoostR2:MaxDepth=4",
        "BDT:NTrees=5:MaxDepth=4",
        BDT + "BoostType=Bagging:MaxDepth=4",
        TANH,
        MLP + "VarTransform=N(_V_)",
        "LD:VarTransform=N",
        DL + "DENSE|5|TANH,DENSE|1|LINEAR:ErrorStrategy=SUMOFSQUARES",
    ],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {
        analysis: train(
            tmp_path_factory.mktemp(analysis),
            analysis,
            methods + list(REFUSED) * (analysis == "Classification"),
            ["y"] * (analysis == "Regression"),
        )
        for analysis, methods in METHODS.items()
    }


def check(path, reference=None):
    nodes = ElementTree.parse(path).iter("Node")
    cuts = [(int(node.get("IVar")), float(node.get("Cut"))) for node in nodes if node.get("nType") == "0"]
    rows = probes(X, cuts)
    assert_scores(path, rows, reader_scores(reference or path, rows))


def edited(path, folder, *changes):
    text = path.read_text()
    for pattern, replacement in changes:
        text, count = re.subn(pattern, replacement, text, flags=re.S)
        assert count, pattern
    (folder / "edited.xml").write_text(text)
    return folder / "edited.xml"


@pytest.mark.parametrize("analysis, method", [(key, method) for key, methods in METHODS.items() for method in methods])
def test_scores_are_the_readers(files, analysis, method):
    check(files[analysis][method])


def test_cuts_after_a_normalization_fall_on_the_same_float(files):
    path = files["Classification"][BDT + "VarTransform=N"]
    root = ElementTree.parse(path)
    ranges = [(float(r.get("Min")), float(r.get("Max"))) for r in root.findall(".//Class[@ClassIndex='2']//Range")]
    cuts = []
    for node in root.iterfind(".//Node[@nType='0']"):
        low, high = ranges[int(node.get("IVar"))]
        cut = np.float32(low + (float(node.get("Cut")) + 1) / 2 * (high - low))
        cuts += [(int(node.get("IVar")), cut + steps * np.spacing(cut)) for steps in (-3, 0, 3)]
    rows = probes(X, cuts)
    assert_scores(path, rows, reader_scores(path, rows))


def test_formula_variables_and_several_targets(tmp_path):
    variables = ["log(pt)", "central := abs(eta) < 1 && hits > 0", "mass"]
    path = train(tmp_path, "Regression", [TANH], ["y", "y*pt"], variables)[TANH]
    model = inloop.Model(path)
    assert model.inputs[0].labels == ["log(pt)", "abs(eta)<1&&hits>0", "mass"]
    assert model.outputs[0].labels == ["y", "y*pt"]
    x = np.stack([np.log(np.abs(X[:, 0])), X[:, 3] > 0, X[:, 2]], axis=1)
    assert_scores(path, x, reader_scores(path, x))


def test_categories_with_their_own_methods_variables_and_transforms(tmp_path):
    parts = {
        "abs(eta) < 1 && side > 0": ("mass:pt:hits", GRAD + ":VarTransform=N"),
        "!(abs(eta) < 1) && side > 0": ("hits:eta", "Fisher:VarTransform=D"),
        "side < 0 && (pt / hits > -1e9 || mass - 1 != 2 * side)": ("pt:mass", "LD:!V"),
    }
    path, columns, expected = train_categories(tmp_path, parts)
    model = inloop.Model(path)
    assert model.inputs[0].labels == [*NAMES, "side"]
    assert (expected[columns["side"] == 0] == 0).all() and np.count_nonzero(expected) > 100
    assert_scores(path, np.stack([columns[name] for name in model.inputs[0].labels], axis=1), expected)
    np.testing.assert_allclose(inloop.score(columns, model), expected, atol=1e-5)
    with pytest.raises(inloop.Error, match="in a category's cut"):
        inloop.Model(edited(path, tmp_path, (r"abs\(eta\)", "erf(eta)")))
    overlapping = inloop.score(columns, edited(path, tmp_path, (r"!\(abs", "(abs")))
    assert np.isnan(overlapping[(abs(columns["eta"]) < 1) & (columns["side"] > 0)]).all()


def test_variables_and_classes(files):
    model = inloop.Model(files["Multiclass"][GRAD])
    assert (model.inputs[0].labels, model.outputs[0].labels) == (NAMES, ["Signal", "Background", "Other"])


@pytest.mark.parametrize(
    "method, changes",
    [
        (TANH, [(">sum<", ">sqsum<")]),
        (TANH, [(">sum<", ">abssum<")]),
        (TANH, [(r'<Info name="TMVA Release".*?>', "")]),
        (TANH, [(r'<Option name="EstimatorType".*?</Option>', "")]),
        (TANH, [(r"<Weights>\s*<Layout", "<Weights"), ("</Layout>", "")]),
        (GRAD, [(' AnalysisType="1"', ' TreeType="1"'), (' NCoef="0"', "")]),
        (GRAD, [(">Grad<", ">grad<")]),
        (GRAD, [(r'<Option name="(?!BoostType).*?</Option>', ""), (r"<Classes.*</Classes>", "")]),
        (BDT + "BoostType=RealAdaBoost", [('purity="(.*?)"', r'nS="\1" nB="0.7"')]),
        (BDT + "BoostType=RealAdaBoost", [(">AdaBoost<", ">RealAdaBoost<"), (r'(UseYesNoLeaf".*?>)False', r"\1True")]),
        (BDT + "BoostType=AdaBoost", [(r'(UseYesNoLeaf".*?>)True', r"\1F")]),
    ],
)
def test_other_options_old_releases_and_converters(files, tmp_path, method, changes):
    check(edited(files["Classification"][method], tmp_path, *changes))


def test_transforms_of_release_4_0(files, tmp_path):
    path = files["Classification"][BDT + "VarTransform=N,D,P"]
    ranges = [("Ranges>", "Variables>"), ("<Range Index", "<Variable VarIndex")]
    check(edited(path, tmp_path, ("<Selection>.*?</Selection>", ""), *ranges), reference=path)


def test_votes_of_a_file_converted_from_tmva_3(files, tmp_path):
    path = files["Classification"][BDT + "BoostType=AdaBoost"]
    changes = [(' AnalysisType="0"', ' AnalysisType="1"'), (' (res|rms|purity)=".*?"', "")]
    check(edited(path, tmp_path, *changes), reference=path)


def test_refusals(files, tmp_path):
    for method, message in REFUSED.items():
        with pytest.raises(inloop.Error, match=message):
            inloop.Model(files["Classification"][method])
    for change, message in [
        (("</Weights>.*", ""), "XML is cut short or corrupt at line"),
        ((' Cut=".*?"', ' Cut="1,5"'), 'Cut is "1,5", which is not a valid number'),
        (('IVar="0"', 'IVar="4"'), "reads variable 4 of 4"),
        (('pos="l"', 'pos="r"'), "lacks a child"),
        ((">Grad<", ">Novel<"), 'BoostType "novel"'),
    ]:
        with pytest.raises(inloop.Error, match=message):
            inloop.Model(edited(files["Classification"][GRAD], tmp_path, change))


def test_a_transform_that_makes_nan_gives_the_readers_score(files):
    rows = X[:3].copy()
    rows[0, :2], rows[1, 0], rows[2, 1:3] = -np.inf, np.inf, [np.inf, -np.inf]
    for transform in ("D", "P", "N", "N,D,P"):
        path = files["Classification"][BDT + f"VarTransform={transform}"]
        assert_scores(path, rows, reader_scores(path, rows))


def test_an_array_of_variables(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree, row = root.TTree("t", ""), np.zeros(4, "f4")
    tree.Branch("v", row, "v[4]/F")
    for row[:] in table(600)[0]:
        tree.Fill()
    loader = root.TMVA.DataLoader("data")
    loader.AddVariablesArray("v", 4)
    parts = tree.CopyTree("v[1] > v[3]"), tree.CopyTree("v[1] <= v[3]")
    loader.AddSignalTree(parts[0])
    loader.AddBackgroundTree(parts[1])
    loader.PrepareTrainingAndTestTree("", "!CalcCorrelations")
    factory = root.TMVA.Factory("job", "Silent:!DrawProgressBar:AnalysisType=Classification")
    factory.BookMethod(loader, "BDT", "BDT", "BoostType=Grad:NTrees=5")
    factory.TrainAllMethods()
    reader, path = root.TMVA.Reader("Silent"), "data/weights/job_BDT.weights.xml"
    reader.DataInfo().AddVariablesArray("v", 4, "", "", 0, 0, "F", False, row)
    reader.BookMVA("BDT", path)
    expected = [reader.EvaluateMVA(root.std.vector["float"](event), "BDT") for event in X]
    assert inloop.Model(path).inputs[0].labels == ["v[0]", "v[1]", "v[2]", "v[3]"]
    np.testing.assert_allclose(inloop.score({"v": X}, path), expected, atol=1e-6, strict=False)


def test_an_rbdt_points_to_the_file_of_xgboost(root, tmp_path):
    with root.TFile(str(tmp_path / "forest.root"), "recreate") as file:
        file.WriteObject(root.TMVA.Experimental.RBDT(), "forest")
    with pytest.raises(inloop.Error, match="with an RBDT.*XGBoost"):
        inloop.Model(tmp_path / "forest.root")
