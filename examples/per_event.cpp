// One score per event, from scalar columns.
//
// usage: per_event examples/higgs/higgs.onnx $ROOTSYS/tutorials/machine_learning/data/Higgs_data.root
#include <TROOT.h>

#include <exception>
#include <inloop/rdf.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: per_event higgs.onnx Higgs_data.root\n";
    return 2;
  }
  ROOT::EnableImplicitMT();
  const inloop::Model model(argv[1]);
  const ROOT::RDataFrame events("sig_tree", argv[2]);
  auto scored = inloop::rdf::define(
      events, "score", model,
      {"m_jj", "m_jjj", "m_lv", "m_jlv", "m_bb", "m_wbb", "m_wwbb", "lepton_pT", "missing_energy_magnitude", "jet1_pt",
       "jet2_pt", "jet3_pt", "jet4_pt", "jet1_b-tag", "jet2_b-tag", "jet3_b-tag", "jet4_b-tag"});
  std::cout << "signal events with a score above 0.5: " << *scored.Filter("score > 0.5").Count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
