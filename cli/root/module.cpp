#include <TError.h>
#include <TKey.h>
#include <TROOT.h>
#include <fcntl.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>

#include "root/datasets.hpp"

namespace inloop::cli {
namespace {

thread_local std::string first_error;

void on_message(int level, bool abort, const char* /*location*/, const char* message) {
  if (abort) {
    std::cerr << "inloop: ROOT cannot go on: " << message << '\n';
    std::abort();
  }
  if (level >= kError && first_error.empty()) first_error = message;
}

/// ROOT reads a name as a URL and expands variables in it. A local file whose name would not survive that is given
/// another, which lasts as long as the process.
std::string literal(const std::string& path) {
  if (path.find_first_of("?#$~*[]:;'\"`\\ \t\n") == std::string::npos) return path;
  static std::mutex mutex;
  static std::map<std::string, int> descriptors;
  const std::scoped_lock lock(mutex);
  const auto [entry, added] = descriptors.try_emplace(path);
  if (added) entry->second = open(path.c_str(), O_PATH | O_CLOEXEC);
  return entry->second < 0 ? path : text("/proc/self/fd/", entry->second);
}

bool is_ntuple(const TKey& key) { return std::string_view(key.GetClassName()) == "ROOT::RNTuple"; }

bool is_dataset(const TKey& key) {
  const std::string_view type = key.GetClassName();
  return is_ntuple(key) || type == "TTree" || type == "TNtuple" || type == "TNtupleD";
}

/// Whether each tree or RNTuple, by its path in the file, is an RNTuple.
using Datasets = std::map<std::string, bool>;

void find_datasets(TDirectory& directory, const std::string& prefix, int depth, Datasets& found) {
  for (const TObject* object : *directory.GetListOfKeys()) {
    const auto& key = *static_cast<const TKey*>(object);
    if (is_dataset(key)) found.emplace(prefix + key.GetName(), is_ntuple(key));
    if (depth == 16 || !std::string_view(key.GetClassName()).starts_with("TDirectory")) continue;
    if (TDirectory* inner = directory.GetDirectory(key.GetName())) {
      find_datasets(*inner, prefix + key.GetName() + "/", depth + 1, found);
    }
  }
}

class Files final : public RootFiles {
 public:
  Files() {
    ROOT::EnableThreadSafety();
    gROOT->SetBatch();
    // The interpreter replaces the handler when it starts, so it is started first.
    gROOT->GetInterpreter();
    SetErrorHandler(on_message);
  }

  std::unique_ptr<Dataset> open(const std::string& path, const std::string& tree) const override {
    std::unique_ptr<TFile> file(TFile::Open(literal(path).c_str(), "READ_WITHOUT_GLOBALREGISTRATION"));
    check();
    if (!file || file->IsZombie()) fail("the file is not a ROOT file, or is cut short");
    if (file->TestBit(TFile::kRecovered)) fail("the file is cut short or was never closed, so entries may be missing");
    Datasets datasets;
    find_datasets(*file, "", 0, datasets);
    const auto found = tree.empty() && datasets.size() == 1 ? datasets.begin() : datasets.find(tree);
    if (found == datasets.end()) {
      std::vector<std::string> names;
      for (const auto& dataset : datasets) names.push_back(dataset.first);
      if (names.empty()) fail("the file has no tree or RNTuple");
      fail(tree.empty() ? "say with --tree which to read" : "there is no tree " + in_quotes(tree), "; there are ",
           listed(names));
    }
    return (found->second ? open_ntuple : open_tree)(std::move(file), found->first);
  }

  std::unique_ptr<FriendTree> create(const std::string& path, const std::string& tree,
                                     const std::vector<Branch>& branches) const override {
    return create_tree(path, tree, branches);
  }

  void check() const override { check_root_errors(); }
};

}  // namespace

void check_root_errors() {
  if (!first_error.empty()) fail(shown(std::exchange(first_error, {})));
}

const RootFiles* inloop_root_files() {
  static const Files files;
  return &files;
}

}  // namespace inloop::cli
