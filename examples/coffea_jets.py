"""Scores for the jets of coffea's NanoEvents, at once and lazily.

usage: coffea_jets.py NANOAOD.root
"""

import sys

import awkward as ak
import toys
from coffea.nanoevents import NanoEventsFactory

import inloop

model = inloop.Model(toys.jet_tagger())
columns = ["log(Jet.pt)", "abs(Jet.eta)", "Jet.mass / Jet.pt", "MET.pt"]  # Jet_pt, as in the file, works too.

events = NanoEventsFactory.from_root({sys.argv[1]: "Events"}).events()
jets = ak.with_field(events.Jet, inloop.score(events, model, columns, index=2), "b")
print("mean score:", ak.mean(jets.b))

lazy = NanoEventsFactory.from_root({sys.argv[1]: "Events"}, mode="dask").events()
print("lazily:", ak.mean(inloop.score(lazy, model, columns, index=2).compute()))
