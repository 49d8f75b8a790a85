"""CMS's HLT ParticleNet on the jets of a PFNano file.

usage: particlenet.py MODEL.onnx preprocess.json PFNANO.root

PFNano lacks a few of the network's variables, such as the hit counts, and constants stand in for those.
"""

import sys

import inloop

PF = "[JetPFCands_pFCandsIdx]"
JET = "[JetPFCands_jetIdx]"
SV = "[JetSVs_sVIdx]"
HAS_SV = "JetSVs_sVIdx >= 0"
SV_JET = "[JetSVs_jetIdx]"

VARIABLES: dict[str, str | float] = {
    "jet_pfcand_deta": f"PFCands_eta{PF} - Jet_eta{JET}",
    "jet_pfcand_dphi": f"phi_mpi_pi(PFCands_phi{PF} - Jet_phi{JET})",
    "jet_pfcand_pt_log": "log(JetPFCands_pt)",
    "jet_pfcand_energy_log": f"log(hypot(JetPFCands_pt * cosh(PFCands_eta{PF}), PFCands_mass{PF}))",
    "jet_pfcand_eta": f"PFCands_eta{PF}",
    "jet_pfcand_charge": f"PFCands_charge{PF}",
    "jet_pfcand_frompv": 3,
    "jet_pfcand_nlostinnerhits": f"PFCands_lostInnerHits{PF}",
    "jet_pfcand_track_chi2": f"PFCands_trkChi2{PF}",
    "jet_pfcand_track_qual": f"PFCands_trkQuality{PF}",
    "jet_pfcand_dz": f"PFCands_dz{PF}",
    "jet_pfcand_dzsig": f"abs(PFCands_dz{PF} / PFCands_dzErr{PF})",
    "jet_pfcand_dxy": f"PFCands_d0{PF}",
    "jet_pfcand_dxysig": f"abs(PFCands_d0{PF} / PFCands_d0Err{PF})",
    "jet_pfcand_etarel": "JetPFCands_btagEtaRel",
    "jet_pfcand_pperp_ratio": "JetPFCands_btagPtRatio",
    "jet_pfcand_ppara_ratio": "JetPFCands_btagPParRatio",
    "jet_pfcand_trackjet_d3d": "JetPFCands_btagSip3dVal",
    "jet_pfcand_trackjet_d3dsig": "JetPFCands_btagSip3dSig",
    "jet_pfcand_trackjet_dist": "-JetPFCands_btagJetDistVal",
    "jet_pfcand_trackjet_decayL": 0,
    "jet_pfcand_npixhits": 0,
    "jet_pfcand_nstriphits": 0,
    "jet_sv_deta": f"{HAS_SV} ? SV_eta{SV} - Jet_eta{SV_JET} : 0",
    "jet_sv_dphi": f"{HAS_SV} ? phi_mpi_pi(SV_phi{SV} - Jet_phi{SV_JET}) : 0",
    "jet_sv_pt_log": "log(JetSVs_pt)",
    "jet_sv_mass": "JetSVs_mass",
    "jet_sv_eta": f"{HAS_SV} ? SV_eta{SV} : 0",
    "jet_sv_ntrack": "JetSVs_ntracks",
    "jet_sv_chi2": "JetSVs_normchi2",
    "jet_sv_dxy": "JetSVs_dxy",
    "jet_sv_dxysig": "JetSVs_dxysig",
    "jet_sv_d3d": "JetSVs_d3d",
    "jet_sv_d3dsig": "JetSVs_d3dsig",
}
GROUPS = {
    "pf_*": inloop.Group("JetPFCands_jetIdx", count="nJet", sort_by="JetPFCands_pt"),
    "sv_*": inloop.Group("JetSVs_jetIdx", count="nJet", sort_by="JetSVs_dxysig"),
}

if __name__ == "__main__":
    import ROOT

    model, preprocess, file = sys.argv[1:]
    columns = inloop.weaver(preprocess, VARIABLES, groups=GROUPS)
    df = inloop.rdf.define(ROOT.RDataFrame("Events", file), "Jet_b", model, columns, index=2)
    print("mean probability of a b jet:", df.Mean("Jet_b").GetValue())
