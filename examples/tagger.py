"""A tagger that takes each jet's constituents, from flat collections and an index. particlenet.py has a real one."""

import toys

import inloop

by_jet = inloop.Group("Cand_jetIdx", count="Jet_pt", sort_by="Cand_pt")
features = ["log(Cand_pt)", "Cand_pt / Jet_pt[Cand_jetIdx]", "Cand_eta - Jet_eta[Cand_jetIdx]"]
columns: dict[str, inloop.Columns | inloop.Mask] = {
    "jets": inloop.Columns(features, group=by_jet, truncate_to=16),
    "mask": inloop.Mask("jets"),
}
events, model = toys.events(), inloop.Model(toys.deep_set())
print(inloop.explain(events, model, columns))

df = inloop.rdf.define(events, "Jet_tag", model, columns)
print("jets without a score:", df.Define("n", "int(Jet_pt.size() - Jet_tag.size())").Sum("n").GetValue())
print("mean score:", df.Mean("Jet_tag").GetValue())
