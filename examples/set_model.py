"""One score per event, from a model that takes all of its jets as a set."""

import toys

import inloop
from inloop.rdf import Columns, Mask

model = inloop.Model(toys.deep_set())
jets = ["Jet_pt", "Jet_eta", "Jet_mass"]

df = inloop.rdf.define(toys.events(), "ragged", model, {"jets": jets, "mask": Mask("jets")})
df = inloop.rdf.define(df, "padded", model, {"jets": Columns(jets, pad_to=8), "mask": Mask("jets")})
print("largest change from padding:", df.Define("change", "abs(ragged - padded)").Max("change").GetValue())
