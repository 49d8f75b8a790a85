"""Made-up events and untrained models, so that the examples run with no download."""

from typing import Any

import numpy as np
import onnx


def events(count: int = 1000) -> Any:
    """An RDataFrame. Each event has a muon, up to six jets, and 40 candidates, each in a jet or in none."""
    import ROOT

    def candidates(kind: str, value: str) -> str:
        return f"ROOT::RVec<{kind}> v(40); for (auto& x : v) x = {value}; return v;"

    return (
        ROOT.RDataFrame(count)
        .Define("event", "rdfentry_")
        .Define("MET_pt", "float(gRandom->Exp(40))")
        .Define("Jet_pt", "ROOT::RVecF v(gRandom->Integer(7)); for (auto& x : v) x = 25 + gRandom->Exp(50); return v;")
        .Define("Jet_eta", "ROOT::RVecF v(Jet_pt.size()); for (auto& x : v) x = gRandom->Gaus(0, 1.5); return v;")
        .Define("Jet_mass", "Jet_pt * 0.1f")
        .Define("Jet_phi", "ROOT::RVecF v(Jet_pt.size()); for (auto& x : v) x = gRandom->Uniform(-3, 3); return v;")
        .Define("Jet_btag", "ROOT::RVecF v(Jet_pt.size()); for (auto& x : v) x = gRandom->Uniform(); return v;")
        .Define("Muon_eta", "ROOT::RVecF(1, gRandom->Gaus(0, 1))")
        .Define("Muon_phi", "ROOT::RVecF(1, gRandom->Uniform(-3, 3))")
        .Define("Muon_pt", "ROOT::RVecF(1, 25 + gRandom->Exp(20))")
        .Define("Cand_pt", candidates("float", "1 + gRandom->Exp(5)"))
        .Define("Cand_eta", candidates("float", "gRandom->Gaus(0, 1.5)"))
        .Define("Cand_jetIdx", candidates("int", "int(gRandom->Integer(Jet_pt.size() + 1)) - 1"))
    )


def _with_weights(graph: str, seed: int = 1, **shapes: tuple[int, ...]) -> bytes:
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
    rng = np.random.default_rng(seed)
    for name, shape in shapes.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.normal(0, 0.05, shape).astype("f4"), name))
    return bytes(model.SerializeToString())


def jet_tagger(seed: int = 1) -> bytes:
    """Four features in, and the probabilities of three classes out. Exported with a batch of one."""
    return _with_weights(
        """tagger (float[1, 4] jet) => (float[1, 3] flavour) {
            sum = MatMul(jet, w1)
            hidden = Tanh(sum)
            logits = MatMul(hidden, w2)
            flavour = Softmax(logits)
        }""",
        seed,
        w1=(4, 16),
        w2=(16, 3),
    )


def deep_set() -> bytes:
    """Any number of jets with three features each, and their mask, in; one score for the event out."""
    return _with_weights(
        """deep_set (float[batch, n, 3] jets, float[batch, n, 1] mask) => (float[batch, 1] score) {
            sum = MatMul(jets, w1)
            hidden = Tanh(sum)
            real = Mul(hidden, mask)
            axis = Constant<value_ints = [1]>()
            pooled = ReduceSum<keepdims = 0>(real, axis)
            logit = MatMul(pooled, w2)
            score = Sigmoid(logit)
        }""",
        w1=(3, 16),
        w2=(16, 1),
    )
