"""A network with the signal's mass as a feature: two folds, each with its own scaling, under a variation."""

import ROOT
import toys

import inloop

FEATURES = ["sum(Jet_pt)", "max(Jet_pt)", "MET_pt", "mX"]
TRAINED = [
    (toys.jet_tagger(seed=1), [230, 120, 40, 500], [150, 60, 40, 200]),
    (toys.jet_tagger(seed=2), [225, 118, 41, 500], [155, 62, 39, 200]),
]
df = toys.events().Vary("Jet_pt", "ROOT::RVec<ROOT::RVecF>{Jet_pt * 0.95f, Jet_pt * 1.05f}", ["down", "up"], "scale")

folds = [(inloop.Model(model), inloop.Columns(FEATURES, mean=mean, std=std)) for model, mean, std in TRAINED]
masses = inloop.Scan(mX=[300, 500, 800])
df = inloop.rdf.define(df, "p_{mX}", folds, over=masses, fold="event % 2", where="size(Jet_pt) > 0", index=0)

scored = df.Filter("!Jet_pt.empty()")
means = {name: ROOT.RDF.Experimental.VariationsFor(scored.Mean(name)) for name in ("p_300", "p_500", "p_800")}
for name, results in means.items():
    print(f"{name}:", *(f"{results[key]:.6f}" for key in ("scale:down", "nominal", "scale:up")))
