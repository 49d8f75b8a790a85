"""One score per jet. MET_pt is a scalar, so each jet gets the event's value."""

import toys

import inloop

tagger = inloop.Model(toys.jet_tagger())
df = inloop.rdf.define(toys.events(), "Jet_b", tagger, ["Jet_pt", "Jet_eta", "Jet_mass", "MET_pt"], index=2)
print("mean probability of class 2, over central jets:", df.Define("b", "Jet_b[abs(Jet_eta) < 2]").Mean("b").GetValue())
