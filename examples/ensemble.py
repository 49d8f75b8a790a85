"""The median of three taggers, and a discriminant of its classes, for each jet and as a histogram."""

import toys

import inloop

models = [inloop.Model(toys.jet_tagger(seed)) for seed in (1, 2, 3)]
df = toys.events()

features = ["log(Jet_pt)", "Jet_eta", "Jet_mass", "Jet_btag"]
results = {"Jet_BvsL": "flavour[2] / (flavour[2] + flavour[0])", "Jet_class": "argmax(flavour)"}
df = inloop.rdf.define(df, results, models, features, combine="median")
histogram = inloop.rdf.histogram(df, ("BvsL", "", 50, 0, 1), "Jet_BvsL")

print(f"mean discriminant: {histogram.GetMean():.6f}")
