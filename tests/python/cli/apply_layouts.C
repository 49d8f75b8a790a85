// Writes trees with every type of number in every layout, and some that mislead, for the tests of how
// `inloop apply` reads. It must be compiled, for its dictionaries.
//
// In entry i, the k-th number of a column is (i + k) % 100. A collection has i % 4
// items, and item j of a collection of collections has j.
#include <TClonesArray.h>
#include <TFile.h>
#include <TTree.h>

#include <ROOT/RVec.hxx>
#include <ROOT/TIOFeatures.hxx>
#include <array>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

struct Point {
  float y = 0;
};

struct Hit : Point {
  double energy = 0;
  bool good = false;
  Float16_t half = 0;
  Double32_t ranged = 0;  //[0,128,16]
  float cov[3] = {};
  Float16_t grid[2][2] = {};
  std::array<short, 2> pair = {};
  Point inner;
  std::vector<int> cells;
};

struct Track : TObject {
  float chi2 = 0;
  int layers[2] = {};
  ClassDefOverride(Track, 1);
};

struct Event {
  Hit best;
  int n = 0;
  float* pointed = nullptr;  //[n]
  std::vector<Hit> hits;
  std::vector<std::vector<float>> lists;
};

#ifdef __ROOTCLING__
#pragma link C++ class Point + ;
#pragma link C++ class Hit + ;
#pragma link C++ class Track + ;
#pragma link C++ class Event + ;
#pragma link C++ class std::vector < Hit> + ;
#pragma link C++ class std::vector < std::vector < float>> + ;
#pragma link C++ class std::vector < std::vector < bool>> + ;
#pragma link C++ class ROOT::VecOps::RVec < ROOT::VecOps::RVec < double>> + ;
#pragma link C++ class std::vector < ROOT::VecOps::RVec < int>> + ;
#endif

constexpr int entries = 300;

struct Numbers {
  int operator()() { return next++ % 100; }
  int next;
};

using Setters = std::vector<std::function<void(int)>>;

template <class T>
void add_leaves(TTree& tree, const std::string& name, const std::string& code, Setters& setters) {
  const auto values = std::make_shared<std::array<T, 16>>();
  for (const auto& [layout, lengths] : std::vector<std::pair<std::string, std::string>>{
           {"one", ""}, {"fixed", "[3]"}, {"square", "[2][2]"}, {"many", "[n_I]"}, {"pairs", "[n_b][2]"}}) {
    const std::string branch = layout + "_" + name;
    tree.Branch(branch.c_str(), values->data(), (branch + lengths + "/" + code).c_str(), 400);
  }
  setters.emplace_back([=](int i) { std::generate(values->begin(), values->end(), Numbers{i}); });
}

template <class T>
void add_counter(TTree& tree, const std::string& code, float* floats, Setters& setters) {
  const auto count = std::make_shared<T>();
  tree.Branch(("n_" + code).c_str(), count.get(), ("n_" + code + "/" + code).c_str(), 300);
  for (const std::string item : {"F", "f"}) {
    const std::string branch = "by_" + code + "_" + item;
    tree.Branch(branch.c_str(), floats, (branch + "[n_" + code + "]/" + item).c_str(), 500);
  }
  setters.emplace_back([=](int i) { *count = i % 4; });
}

template <class Collection>
void fill(Collection& collection, int length, Numbers& numbers) {
  using Item = typename Collection::value_type;
  collection.clear();
  for (int j = 0; j < length; ++j) {
    Item item = {};
    if constexpr (std::is_arithmetic_v<Item>) {
      item = numbers();
    } else {
      fill(item, j, numbers);
    }
    collection.push_back(item);
  }
}

template <class Collection>
void add_collection(TTree& tree, const std::string& name, Setters& setters) {
  const auto collection = std::make_shared<Collection>();
  tree.Branch(name.c_str(), collection.get(), 500);
  setters.emplace_back([=](int i) {
    Numbers numbers{i};
    fill(*collection, i % 4, numbers);
  });
}

template <class T>
void add_type(TTree& tree, const std::string& code, Setters& setters) {
  add_leaves<T>(tree, code, code, setters);
  add_collection<std::vector<T>>(tree, "vector_" + code, setters);
  add_collection<ROOT::RVec<T>>(tree, "rvec_" + code, setters);
}

/// Hit j of entry i.
Hit make_hit(int i, int j, Numbers& cells) {
  Hit hit;
  hit.y = hit.energy = hit.half = hit.ranged = hit.inner.y = (i + j) % 100;
  hit.good = hit.y != 0;
  std::generate(hit.cov, hit.cov + 3, Numbers{i + 3 * j});
  std::generate(&hit.grid[0][0], &hit.grid[0][0] + 4, Numbers{i + 4 * j});
  std::generate(hit.pair.begin(), hit.pair.end(), Numbers{i + 2 * j});
  fill(hit.cells, j, cells);
  return hit;
}

/// Baskets are small and end anywhere, and the last ones stay in the tree's own record.
void write_layouts(const char* path, bool stores_offsets) {
  TFile file(path, "RECREATE");
  TTree tree("Events", "");
  tree.SetAutoFlush(0);
  ROOT::TIOFeatures features;
  if (!stores_offsets) features.Set(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
  tree.SetIOFeatures(features);
  Setters set;
  float floats[4] = {};
  add_counter<Char_t>(tree, "B", floats, set), add_counter<UChar_t>(tree, "b", floats, set);
  add_counter<Short_t>(tree, "S", floats, set), add_counter<UShort_t>(tree, "s", floats, set);
  add_counter<Int_t>(tree, "I", floats, set), add_counter<UInt_t>(tree, "i", floats, set);
  add_counter<Long64_t>(tree, "L", floats, set), add_counter<ULong64_t>(tree, "l", floats, set);
  add_type<Bool_t>(tree, "O", set), add_type<Char_t>(tree, "B", set), add_type<UChar_t>(tree, "b", set);
  add_type<Short_t>(tree, "S", set), add_type<UShort_t>(tree, "s", set), add_type<Int_t>(tree, "I", set);
  add_type<UInt_t>(tree, "i", set), add_type<Long64_t>(tree, "L", set), add_type<ULong64_t>(tree, "l", set);
  add_type<Long_t>(tree, "G", set), add_type<ULong_t>(tree, "g", set), add_type<Float_t>(tree, "F", set);
  add_type<Double_t>(tree, "D", set);
  add_leaves<Float16_t>(tree, "f", "f", set), add_leaves<Double32_t>(tree, "d", "d", set);
  add_leaves<Float16_t>(tree, "frange", "f[0,128,16]", set), add_leaves<Double32_t>(tree, "dbits", "d[0,0,10]", set);
  add_collection<std::list<int>>(tree, "list_I", set);
  add_collection<std::vector<std::vector<float>>>(tree, "nested_F", set);
  add_collection<std::vector<std::vector<bool>>>(tree, "nested_O", set);
  add_collection<ROOT::RVec<ROOT::RVec<double>>>(tree, "nested_D", set);
  add_collection<std::vector<ROOT::RVec<int>>>(tree, "nested_I", set);

  struct {
    ULong64_t time[2];
    Float16_t half;
    int n;
    float many[4];
  } list = {};
  tree.Branch("list", &list, "time[2]/l:half/f:n/I:many[n]/F", 500);
  Event event;
  event.pointed = floats;
  std::vector<Hit> hits;
  TClonesArray tracks("Track");
  tree.Branch("event.", &event, 500);
  tree.Branch("hits", &hits, 500);
  tree.Branch("tracks", &tracks, 500);

  for (int i = 0; i < entries; ++i) {
    for (const auto& setter : set) setter(i);
    std::generate(floats, floats + 4, Numbers{i});
    std::generate(list.time, list.time + 2, Numbers{i});
    std::copy_n(floats, 4, list.many);
    list.half = i % 100;
    list.n = event.n = i % 4;
    Numbers cells{i}, lists{i}, own{i};
    event.best = make_hit(i, 0, cells);
    fill(event.best.cells, i % 4, own);
    fill(event.lists, i % 4, lists);
    hits.clear();
    tracks.Clear();
    for (int j = 0; j < i % 4; ++j) {
      hits.push_back(make_hit(i, j, cells));
      auto& track = *static_cast<Track*>(tracks.ConstructedAt(j));
      track.chi2 = (i + j) % 100;
      std::generate(track.layers, track.layers + 2, Numbers{i + 2 * j});
    }
    event.hits = hits;
    tree.Fill();
  }
  tree.AutoSave("SaveSelf");
}

/// Counts that do not fit the signed type of their width. ROOT writes only a part of such an array.
void write_long_arrays() {
  TFile file("counts.root", "RECREATE");
  TTree tree("Events", "");
  UChar_t small = 0;
  UShort_t large = 0;
  std::vector<float> ones(40000, 1);
  tree.Branch("small", &small);
  tree.Branch("large", &large);
  tree.Branch("by_small", ones.data(), "by_small[small]/f");
  tree.Branch("by_large", ones.data(), "by_large[large]/F");
  for (const auto& [first, second] : {std::pair{3, 3}, {200, 40000}, {2, 2}}) {
    small = first;
    large = second;
    tree.Fill();
  }
  file.Write();
}

/// Each column holds one value in all its entries.
void write_names() {
  TFile file("names.root", "RECREATE");
  TTree tree("Events", "");
  float one = 1, two = 2, pair[2] = {5, 6};
  Point el{3}, mu{4};
  char words[8] = "";
  tree.Branch("v", &one);
  tree.Branch("w", &two);
  tree.Branch("el", &el);
  tree.Branch("mu", &mu);
  tree.Branch("first", pair, "a/F:b/F");
  tree.Branch("second", pair, "b/F:c/F");
  tree.Branch("stamps", pair, "stamp[2]/F");
  tree.Branch("twice", &one);
  tree.Branch("twice", &two);
  tree.Branch("words", words, "words/C");
  tree.Branch("whole", &el, 32000, 0);
  for (const auto& [alias, text] : {std::pair{"v", "w"}, {"other", "w"}, {"further", "other"}, {"sum", "v+w"}}) {
    tree.SetAlias(alias, text);
  }
  for (int i = 0; i < 10; ++i) tree.Fill();
  std::vector<float> late_vector;
  for (TBranch* late : {tree.Branch("late_vector", &late_vector), tree.Branch("late_half", &one, "late_half/f"),
                        tree.Branch("late_list", pair, "p/F:q/F")}) {
    for (int i = 0; i < 6; ++i) late->Fill();
  }
  file.Write();
}

/// "Events" has friends in its own file, one of them in another order, and one in a file that the test removes.
void write_friends() {
  int event = 0;
  const auto make = [&](const char* name, const char* branch, int first, int count, int step) {
    auto* tree = new TTree(name, "");
    tree->Branch("event", &event);
    tree->Branch(branch, &event, (std::string(branch) + "/I").c_str());
    for (int i = 0; i < count; ++i) event = first + i * step, tree->Fill();
    return tree;
  };
  TFile other("gone.root", "RECREATE");
  make("gone", "lost", 0, 10, 1)->Write();
  other.Close();
  TFile file("friends.root", "RECREATE");
  TTree* tree = make("Events", "own", 0, 10, 1);
  TTree* reversed = make("reversed", "matched", 9, 10, -1);
  TTree* sparse = make("sparse", "even", 0, 5, 2);
  TTree* plain = make("plain", "shared", 100, 10, 1);
  reversed->BuildIndex("event");
  sparse->BuildIndex("event");
  tree->AddFriend("gone", "gone.root");
  for (TTree* each : {reversed, sparse, plain, make("again", "shared", 200, 10, 1), make("brief", "few", 0, 5, 1)}) {
    tree->AddFriend(each);
  }
  plain->AddFriend(tree);
  file.Write();
}

void apply_layouts() {
  write_layouts("layouts.root", true);
  write_layouts("no_offsets.root", false);
  write_long_arrays();
  write_names();
  write_friends();
}
