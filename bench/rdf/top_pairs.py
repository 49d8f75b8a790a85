"""Four jets out of six and a lepton, 20 features and a forest: as one request, in C++ by hand, and in Awkward."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import ROOT
import vector
import xgboost

import inloop
from suite.case import Json
from suite.targets import figure
from suite.timing import best_prepared, best_seconds

EVENTS = 2000
ROLES = ("w1", "w2", "bh", "bl")
JETS = inloop.Objects("Jet", first=6)
OVER = inloop.Combinations({"w1 w2": JETS, "bh": JETS, "bl": JETS, "mu": "Muon"})
FEATURES = [
    *("delta_r(mu, bl)", "delta_r(w1, w2)", "delta_r(w1, bh)", "delta_r(w2, bh)"),
    *("mass(mu, bl)", "mass(w1, w2)", "mass(w1, w2, bh)", "pt(w1, w2, bh)"),
    *(f"{role}.{field}" for field in ("pt", "btag", "qgl") for role in ROLES),
]

BY_HAND = """
#pragma cling optimize(2)
#include <Math/Vector4D.h>
using Floats = ROOT::RVecF;
ROOT::RVec<Floats> top_features(const Floats& pt, const Floats& eta, const Floats& phi, const Floats& mass,
                                const Floats& btag, const Floats& qgl, const Floats& mu_pt, const Floats& mu_eta,
                                const Floats& mu_phi, const Floats& mu_mass) {
  using Cartesian = ROOT::Math::PxPyPzEVector;
  const int n = std::min<int>(pt.size(), 6);
  Cartesian p[6];
  const Cartesian mu(ROOT::Math::PtEtaPhiMVector(mu_pt[0], mu_eta[0], mu_phi[0], mu_mass[0]));
  for (int i = 0; i < n; ++i) p[i] = ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], mass[i]);
  const auto delta_r = [&](int i, int j) { return ROOT::VecOps::DeltaR(eta[i], eta[j], phi[i], phi[j]); };
  ROOT::RVec<Floats> rows;
  rows.reserve(180);
  for (int a = 0; a < n; ++a) for (int b = a + 1; b < n; ++b) for (int h = 0; h < n; ++h) for (int l = 0; l < n; ++l) {
    if (h == a || h == b || l == a || l == b || l == h) continue;
    const Cartesian w = p[a] + p[b], top = w + p[h];
    rows.push_back({ROOT::VecOps::DeltaR(mu_eta[0], eta[l], mu_phi[0], phi[l]), delta_r(a, b), delta_r(a, h),
                    delta_r(b, h), float((mu + p[l]).M()), float(w.M()), float(top.M()), float(top.Pt()),
                    pt[a], pt[b], pt[h], pt[l], btag[a], btag[b], btag[h], btag[l], qgl[a], qgl[b], qgl[h], qgl[l]});
  }
  return rows;
}
ROOT::RDF::RNode with_top_features(ROOT::RDF::RNode df) {
  return df.Define("features", top_features, {"Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btag", "Jet_qgl",
                                              "Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass"});
}
ROOT::RDF::RNode with_best(ROOT::RDF::RNode df) {
  return df.Define("best", [](const Floats& scores) { return Max(scores); }, {"scores"});
}"""


def made_up_events() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    columns: dict[str, Any] = {}
    for name, count in (("Jet", 6), ("Muon", 1)):
        shape = (EVENTS, count)
        fields = {"pt": 25 + rng.exponential(50, shape), "eta": rng.normal(0, 1.2, shape)}
        fields |= {"phi": rng.uniform(-3.14, 3.14, shape), "mass": rng.uniform(1, 15, shape)}
        fields |= {"btag": rng.random(shape), "qgl": rng.random(shape)}
        columns |= {f"{name}_{field}": ak.from_regular(values.astype("f4")) for field, values in fields.items()}
    return columns


def features_in_awkward(events: dict[str, Any]) -> tuple[np.ndarray, Any]:
    def four_vectors(name: str) -> Any:
        fields = {field: events[f"{name}_{field}"] for field in ("pt", "eta", "phi", "mass", "btag", "qgl")}
        return ak.zip(fields, with_name="Momentum4D", behavior=vector.backends.awkward.behavior)

    jets, mu = four_vectors("Jet")[:, :6], four_vectors("Muon")[:, 0]
    every = [(a, b, h, k) for a, b, h, k in np.ndindex(6, 6, 6, 6) if a < b and len({a, b, h, k}) == 4]
    w1, w2, bh, bl = chosen = [jets[ak.from_regular(np.tile(role, (EVENTS, 1)))] for role in np.transpose(every)]
    w = w1 + w2
    top = w + bh
    values = [mu.deltaR(bl), w1.deltaR(w2), w1.deltaR(bh), w2.deltaR(bh), (mu + bl).mass, w.mass, top.mass, top.pt]
    values += [jet[field] for field in ("pt", "btag", "qgl") for jet in chosen]
    return np.stack([ak.to_numpy(ak.flatten(each)) for each in values], 1, dtype="f4"), ak.num(w1)


def time_top_pairs(folder: Path) -> Iterator[Json]:
    events = made_up_events()
    rows = features_in_awkward(events)[0][:20_000]
    is_top = abs(rows[:, 5] - 80) + abs(rows[:, 6] - 173) / 2 < np.random.default_rng(0).exponential(80, len(rows))
    settings = {"objective": "binary:logistic", "max_depth": 6, "nthread": 1}
    forest = xgboost.train(settings, xgboost.DMatrix(rows, is_top), 100)
    forest.save_model(folder / "forest.json")
    model = inloop.Model(folder / "forest.json")
    asked: dict[str, Any] = {"over": OVER, "best": "score"}

    def in_awkward() -> Any:
        rows, counts = features_in_awkward(events)
        return ak.max(ak.unflatten(forest.inplace_predict(rows), counts), axis=1)

    expected = ak.to_numpy(in_awkward())
    # A feature that is rounded otherwise may cross a threshold.
    assert np.isclose(inloop.score(events, model, FEATURES, **asked), expected, atol=1e-5).to_numpy().mean() > 0.99
    seconds = best_seconds(3, awkward=in_awkward, score=lambda: inloop.score(events, model, FEATURES, **asked))
    name = "the best of 180 combinations"
    yield figure(f"{name}: score over Awkward with XGBoost", seconds["awkward"] / seconds["score"], at_least=3)

    ak.to_rdataframe(events).Snapshot("events", str(folder / "tops.root"), list(events))
    df = ROOT.RDF.AsRNode(ROOT.RDataFrame("events", str(folder / "tops.root")))
    assert ROOT.gInterpreter.Declare(BY_HAND)
    by_hand = inloop.rdf.define(ROOT.with_top_features(df), "scores", model, ["features"])
    frames = {"hand": ROOT.with_best(by_hand), "own": inloop.rdf.define(df, "best", model, FEATURES, **asked)}

    def total(way: str) -> Any:
        result = frames[way].Mean["float"]("best")
        return lambda: np.testing.assert_allclose(result.GetValue(), expected.mean(), rtol=1e-3)

    seconds = best_prepared(7, hand=lambda: total("hand"), own=lambda: total("own"))
    yield figure(f"{name}: define over a Define in C++ that feeds it", seconds["hand"] / seconds["own"], at_least=1)
