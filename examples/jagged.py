"""A jagged Awkward array of jets gives a jagged array of scores."""

import awkward as ak
import toys

import inloop

jets = ak.zip({"pt": [[90.0, 35.0], [], [52.0]], "eta": [[0.3, -1.8], [], [2.1]], "mass": [[11.0, 5.5], [], [7.0]]})
met = ak.Array([48.0, 12.0, 75.0])

tagger = inloop.Model(toys.jet_tagger())
flavour = tagger.run_rows({"jet": [jets.pt, jets.eta, jets.mass, met]})["flavour"]
print("probabilities:", flavour.type)
