// Writes the input files of the tests of `inloop apply`. Entry i has i % 4 jets, and jet j has pt = j + 1.
#include <TFile.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <array>
#include <string>
#include <vector>

void write_tree(const std::string& path, const std::string& folder, int first, int count) {
  TFile file(path.c_str(), "RECREATE");
  if (!folder.empty()) file.mkdir(folder.c_str())->cd();
  TTree tree("Events", "");
  Long64_t entry = 0;
  int jets = 0;
  float pt[4] = {}, fixed[2] = {7, 8};
  struct {
    double x = 3, y = 4;
  } point;
  std::vector<double> eta;
  ROOT::RVec<unsigned char> parts;
  std::vector<bool> tight;
  std::string words = "words";
  tree.Branch("entry", &entry);
  tree.Branch("jets", &jets);
  tree.Branch("pt", pt, "pt[jets]/F");
  tree.Branch("fixed", fixed, "fixed[2]/F");
  tree.Branch("point", &point, "x/D:y/D");
  tree.Branch("jet_b-eta", &eta);
  tree.Branch("parts", &parts);
  tree.Branch("tight", &tight);
  tree.Branch("words", &words);
  tree.SetAutoFlush(700);
  for (entry = first; entry < first + count; ++entry) {
    jets = entry % 4;
    eta.assign(jets, 5);
    parts.assign(jets, 6);
    tight.assign(jets, true);
    for (int j = 0; j < jets; ++j) pt[j] = j + 1;
    tree.Fill();
  }
  file.Write();
}

void write_ntuple(const std::string& path, int count) {
  auto model = ROOT::RNTupleModel::Create();
  auto entry = model->MakeField<std::int64_t>("entry");
  auto jets = model->MakeField<int>("jets");
  auto pt = model->MakeField<ROOT::RVecF>("pt");
  auto eta = model->MakeField<std::vector<double>>("jet_b-eta");
  auto parts = model->MakeField<std::vector<unsigned char>>("parts");
  auto tight = model->MakeField<std::vector<bool>>("tight");
  *model->MakeField<std::array<float, 2>>("fixed") = {7, 8};
  model->MakeField<std::string>("words");
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path);
  for (*entry = 0; *entry < count; ++*entry) {
    *jets = *entry % 4;
    eta->assign(*jets, 5);
    parts->assign(*jets, 6);
    tight->assign(*jets, true);
    pt->resize(*jets);
    for (int j = 0; j < *jets; ++j) (*pt)[j] = j + 1;
    writer->Fill();
    if (*entry % 700 == 699) writer->CommitCluster();
  }
}

/// One column, in as many entries as a test of memory needs.
void write_long(const std::string& path, int count) {
  TFile file(path.c_str(), "RECREATE", "", 501);
  TTree tree("Events", "");
  int entry = 0;
  tree.Branch("entry", &entry);
  tree.SetAutoFlush(50000);
  for (; entry < count; ++entry) tree.Fill();
  file.Write();
}

void apply_events() {
  write_tree("tree.root", "", 0, 3000);
  write_tree("more.root", "", 3000, 1000);
  write_tree("empty.root", "", 0, 0);
  write_tree("nested.root", "analysis", 0, 10);
  write_ntuple("ntuple.root", 3000);
  write_long("short.root", 500000);
  write_long("long.root", 5000000);
}
