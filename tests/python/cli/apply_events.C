// Writes the input files of the tests of `inloop apply`. Entry i has i % 4 jets, and jet j has pt = j + 1.
#include <TFile.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <ROOT/TIOFeatures.hxx>
#include <array>
#include <functional>
#include <memory>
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

/// Each kind of leaf, holding i % 100 - 50 in entry i; an array has i % 4 of them. Baskets are small and end anywhere,
/// and the last ones stay in the tree's own record.
void write_leaves(const std::string& path, int compression, bool stores_offsets) {
  TFile file(path.c_str(), "RECREATE", "", compression);
  TTree tree("Events", "");
  tree.SetAutoFlush(0);
  ROOT::TIOFeatures features;
  if (!stores_offsets) features.Set(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
  tree.SetIOFeatures(features);
  int count = 0;
  tree.Branch("count", &count);
  std::vector<std::function<void(int)>> setters;
  const auto add = [&](auto zero, const std::string& code) {
    const auto values = std::make_shared<std::array<decltype(zero), 4>>();
    const std::string one = "one_" + code, many = "many_" + code;
    tree.Branch(one.c_str(), values->data(), (one + "/" + code).c_str(), 500);
    tree.Branch(many.c_str(), values->data(), (many + "[count]/" + code).c_str(), 700);
    setters.emplace_back([=](int value) { values->fill(value); });
  };
  add(Bool_t{}, "O"), add(Char_t{}, "B"), add(UChar_t{}, "b"), add(Short_t{}, "S"), add(UShort_t{}, "s");
  add(Int_t{}, "I"), add(UInt_t{}, "i"), add(Long64_t{}, "L"), add(ULong64_t{}, "l"), add(Long_t{}, "G");
  add(ULong_t{}, "g"), add(Float_t{}, "F"), add(Double_t{}, "D"), add(Float16_t{}, "f"), add(Double32_t{}, "d");
  int partial = 0;
  TBranch* behind = tree.Branch("behind", &partial);
  for (int entry = 0; entry < 1000; ++entry) {
    count = entry % 4;
    for (const auto& set : setters) set(entry % 100 - 50);
    if (entry == 900) behind->SetStatus(false);
    tree.Fill();
  }
  behind->SetStatus(true);
  tree.AutoSave("SaveSelf");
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
  write_leaves("leaves.root", 505, true);
  write_leaves("bare_leaves.root", 0, false);
  write_long("short.root", 500000);
  write_long("long.root", 5000000);
}
