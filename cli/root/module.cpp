// Starting ROOT, hearing its errors, and finding the datasets in a file.
#include <TError.h>
#include <TKey.h>
#include <TObjString.h>
#include <TROOT.h>
#include <TSystem.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "root/datasets.hpp"

namespace inloop::cli {
namespace {

constexpr std::string_view descriptors = "/proc/self/fd/";

thread_local std::string first_error;

void on_message(int level, bool abort, const char* /*location*/, const char* message) {
  if (abort) {
    std::cerr << "inloop: ROOT cannot go on: " << message << '\n';
    std::abort();
  }
  if (level >= kError && first_error.empty()) first_error = message;
}

/// ROOT reads a name as a URL, expands variables in it, and picks a reader by its ending.
bool survives_root(const std::string& path) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  return ends_with(path, ".root") && std::all_of(path.begin(), path.end(), is_plain);
}

/// Not by fstat: the interpreter of ROOT 6.36 cannot include its header.
bool status_of(int descriptor, FileStat_t& status) {
  return descriptor >= 0 && gSystem->GetPathInfo(text(descriptors, descriptor).c_str(), status) == 0;
}

/// The files that ROOT has opened. Their names do not tell, since it expands variables and follows URLs.
class OpenedFiles {
 public:
  void add(const InputFile& file) {
    FileStat_t status;
    const bool is_local = status_of(file->GetFd(), status);
    const std::scoped_lock lock(mutex_);
    if (is_local) local_.emplace(status.fDev, status.fIno);
    if (!is_local) remote_.insert(file.uuid());
  }

  bool has(const std::string& path) {
    FileStat_t status;
    const int descriptor = open(path.c_str(), O_PATH | O_CLOEXEC);
    const bool exists = status_of(descriptor, status);
    if (descriptor >= 0) close(descriptor);
    if (!exists || !R_ISREG(status.fMode)) return false;
    std::unique_lock lock(mutex_);
    if (local_.count({status.fDev, status.fIno}) != 0) return true;
    if (remote_.empty()) return false;
    lock.unlock();
    // A server's disk may be mounted here too, as EOS is.
    try {
      const std::string uuid = InputFile(path).uuid();
      lock.lock();
      return remote_.count(uuid) != 0;
    } catch (const Error&) {
      return false;
    }
  }

 private:
  std::mutex mutex_;
  std::set<std::pair<Long_t, Long_t>> local_;
  std::set<std::string> remote_;  ///< Their UUIDs.
};

OpenedFiles& opened_files() {
  static OpenedFiles files;
  return files;
}

bool is_parquet(const std::string& path) {
  std::string magic(4, '\0');
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && std::ifstream(path).read(magic.data(), 4) && magic == "PAR1";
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
    if (depth == 16 || !starts_with(key.GetClassName(), "TDirectory")) continue;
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
    // They count the errors without a lock, and corrupt the heap when two threads meet one at once.
    gROOT->GetListOfMessageHandlers()->Clear("nodelete");
  }

  std::unique_ptr<Dataset> open(const std::string& path, const std::vector<std::string>& trees) const override {
    return open_dataset(path, trees, {});
  }

  bool has_read(const std::string& path) const override { return opened_files().has(path); }

  std::unique_ptr<FriendTree> create(const std::string& path, const std::string& tree,
                                     const std::vector<Branch>& branches) const override {
    const TDirectory::TContext unchanged;  // The file may be closed on another thread.
    return create_tree(path, tree, branches);
  }

  void check() const override { check_root_errors(); }
};

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  // What is not a local file is left to ROOT, as a URL.
  if (!survives_root(path_)) descriptor_.number = open(path_.c_str(), O_PATH | O_CLOEXEC);
  const std::string name = descriptor_.number < 0 ? path_ : text(descriptors, descriptor_.number);
  file_.reset(TFile::Open(name.c_str(), "READ_WITHOUT_GLOBALREGISTRATION"));
  const bool is_open = file_ && !file_->IsZombie();
  if (!is_open && descriptor_.number >= 0) {
    // ROOT's own message would have the descriptor's name.
    first_error.clear();
    if (access(path_.c_str(), R_OK) != 0) fail("the file cannot be read: permission denied");
  }
  if (!is_open && is_parquet(path_)) {
    first_error.clear();
    fail("this is a Parquet file, and apply reads only ROOT files; use inloop.score on ak.from_parquet(path)");
  }
  check_root_errors();
  if (!is_open) fail("the file is not a ROOT file, or is cut short");
  if (file_->TestBit(TFile::kRecovered)) fail("the file is cut short or was never closed, so entries may be missing");
}

std::string InputFile::uuid() const {
  // TUUID::AsString() has one buffer for all threads. These bytes are a version and then the UUID.
  std::array<char, 18> bytes = {};
  char* end = bytes.data();
  file_->GetUUID().FillBuffer(end);
  std::string digits;
  for (std::size_t i = 2; i < bytes.size(); ++i) {
    if (i == 6 || i == 8 || i == 10 || i == 12) digits += '-';
    digits += hexadecimal({&bytes[i], 1});
  }
  return digits;
}

Origin InputFile::origin() const {
  std::string stamp = text(file_->GetEND(), "-", file_->GetModificationDate().Get());
  // A file that was written to be reproducible has no UUID and no date of its own.
  if (file_->GetUUID() == TUUID("00000000-0000-0000-0000-000000000000")) {
    std::error_code error;
    stamp += text("-", std::filesystem::last_write_time(path_, error).time_since_epoch().count());
  }
  return {uuid(), stamp};
}

std::vector<std::string> InputFile::records() const {
  std::map<int, TKey*> cycles;
  for (TObject* object : *file_->GetListOfKeys()) {
    auto* const key = static_cast<TKey*>(object);
    if (std::string_view(key->GetName()) == record_key) cycles.emplace(key->GetCycle(), key);
  }
  std::vector<std::string> found;
  for (const auto& cycle : cycles) {
    const std::unique_ptr<TObjString> record(cycle.second->ReadObject<TObjString>());
    if (record) found.emplace_back(record->GetString().Data());
  }
  return found;
}

std::unique_ptr<Dataset> open_dataset(const std::string& path, const std::vector<std::string>& trees,
                                      const Lineage& lineage) {
  auto file = std::make_unique<InputFile>(path);
  opened_files().add(*file);
  // A file that was never closed has no list of its objects at all.
  if ((*file)->GetNkeys() == 0 && (*file)->GetSeekKeys() != 0) return nullptr;
  Datasets datasets;
  find_datasets(**file, "", 0, datasets);
  for (const std::string& tree : trees) {
    const auto found = tree.empty() && datasets.size() == 1 ? datasets.begin() : datasets.find(tree);
    if (found == datasets.end()) continue;
    return found->second ? open_ntuple(std::move(file), found->first)
                         : open_tree(std::move(file), found->first, lineage);
  }
  std::vector<std::string> names;
  for (const auto& dataset : datasets) names.push_back(dataset.first);
  if (names.empty()) fail("the file has no tree or RNTuple");
  fail(trees[0].empty() ? "say with --tree which to read" : "there is no tree " + quote(trees[0]), "; there are ",
       listed(names));
}

void check_root_errors() {
  if (first_error.empty()) return;
  std::string message = std::exchange(first_error, {});
  for (std::size_t at = 0; (at = message.find(descriptors, at)) != std::string::npos;) {
    message.replace(at, message.find_first_not_of("0123456789", at + descriptors.size()) - at, "(this file)");
  }
  fail(printable(message));
}

const RootFiles* inloop_root_files() {
  static const Files files;
  return &files;
}

}  // namespace inloop::cli
