"""One score per event, from scalar columns."""

import ROOT
from higgs.dataset import FEATURES, FILE, MODEL

import inloop

ROOT.EnableImplicitMT()
df = ROOT.RDataFrame("sig_tree", str(FILE))
df = inloop.rdf.define(df, "score", inloop.Model(MODEL), FEATURES)
print("signal events with a score above 0.5:", df.Filter("score > 0.5").Count().GetValue())
