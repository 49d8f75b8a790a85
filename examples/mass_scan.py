"""A network with the signal's mass as a feature, at many masses, with a variation of the jets' energy scale."""

import ROOT
import toys

import inloop

model = inloop.Model(toys.jet_tagger())
df = toys.events().Vary("Jet_pt", "ROOT::RVec<ROOT::RVecF>{Jet_pt * 0.95f, Jet_pt * 1.05f}", ["down", "up"], "scale")

# For each event: a collection of masses gives a collection of scores, from one call of the model.
leading = ["size(Jet_pt) > 0 ? Jet_pt[0] / 100 : 0", "size(Jet_pt) > 1 ? Jet_pt[1] / 100 : 0", "MET_pt / 100"]
df = df.Define("masses", "ROOT::RVecF{300, 500, 800}")
df = inloop.rdf.define(df, "by_mass", model, [*leading, "masses / 100"], index=0)
means = {"event at 500": df.Define("at_500", "by_mass[1]").Mean("at_500")}

# For each jet: a column for each mass.
for mass in (300, 500, 800):
    df = inloop.rdf.define(
        df, f"Jet_at_{mass}", model, ["Jet_pt / 100", "Jet_eta", "MET_pt / 100", mass / 100], index=0
    )
    means[f"jet at {mass}"] = df.Mean(f"Jet_at_{mass}")

varied = {name: ROOT.RDF.Experimental.VariationsFor(mean) for name, mean in means.items()}
for name, results in varied.items():
    print(f"{name}:", *(f"{results[key]:.6f}" for key in ("scale:down", "nominal", "scale:up")))
