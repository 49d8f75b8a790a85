"""The simulated Higgs and top-pair events that ROOT ships with its tutorials: trees sig_tree and bkg_tree."""

from pathlib import Path

import ROOT

FILE = Path(str(ROOT.gROOT.GetTutorialDir())) / "machine_learning" / "data" / "Higgs_data.root"
MODEL = Path(__file__).with_name("higgs.onnx")
FEATURES = [
    *("m_jj", "m_jjj", "m_lv", "m_jlv", "m_bb", "m_wbb", "m_wwbb"),
    *("lepton_pT", "missing_energy_magnitude"),
    *("jet1_pt", "jet2_pt", "jet3_pt", "jet4_pt"),
    *("jet1_b-tag", "jet2_b-tag", "jet3_b-tag", "jet4_b-tag"),
]

# An entry's number is not known under implicit multithreading, so the split uses an angle that no feature depends on.
TRAINING = "lepton_phi < 0.7"
HELD_OUT = f"!({TRAINING})"
