"""Which three jets come from a top quark: a model scores every assignment, and the best one is kept."""

import toys

import inloop

model = inloop.Model(toys.jet_tagger())
df = toys.events()

jets = inloop.Objects("Jet", where="Jet_pt > 30", first=5)
tops = inloop.Combinations({"w1 w2": jets, "b": jets, "mu": "Muon"})
features = ["mass(w1, w2) / 80", "mass(w1, w2, b) / 173", "delta_r(mu, b)", "b.btag"]
results = {"top_score": "flavour[0]", "top_mass": "mass(w1, w2, b)", "top_b": "b"}
df = inloop.rdf.define(df, results, model, features, over=tops, best="flavour[0]", otherwise=-1)

print(f"mean mass of the top: {df.Filter('top_b >= 0').Mean('top_mass').GetValue():.1f}")
