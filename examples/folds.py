"""Three networks, each trained without a third of the events. An event runs only the one that never saw it."""

import toys

import inloop

models = [inloop.Model(toys.jet_tagger(seed)) for seed in range(3)]
jets = ["log(Jet_pt)", "abs(Jet_eta)", "Jet_mass / Jet_pt", "MET_pt"]
df = inloop.rdf.define(
    toys.events(), "Jet_b", models, jets, index=2, fold="event % 3", where="Jet_pt > 30", otherwise=-1
)
scored = df.Define("n", "Sum(Jet_b >= 0)").Sum("n")
selected = df.Define("n", "Sum(Jet_pt > 30)").Sum("n")
print("jets scored:", scored.GetValue())
print("jets above 30 GeV:", selected.GetValue())
