// Writing the scores.
#include <Compression.h>
#include <TClassEdit.h>
#include <TCollectionProxyInfo.h>
#include <TIsAProxy.h>
#include <TObjString.h>
#include <TTree.h>

#include <cstring>
#include <limits>

#include "root/datasets.hpp"
#include "root/draft_file.hpp"

namespace inloop::cli {
namespace {

/// Scores hardly repeat, so ROOT's usual level 5 takes most of a run's time to find nothing more.
const int compression = ROOT::CompressionSettings(ROOT::RCompressionSetting::EAlgorithm::kZSTD, 1);

/// ROOT writes a collection only if it has compiled code for it, and ships none for collections of collections.
template <class Collection>
TClass* class_of(const std::string& name) {
  static const std::string kept_name = name;
  void* const no_class = nullptr;
  static ROOT::TGenericClassInfo info(
      kept_name.c_str(), -2, "vector", 0, typeid(Collection), ROOT::Internal::DefineBehavior(no_class, no_class),
      [] { return info.GetClass(); }, new TIsAProxy(typeid(Collection)), 0, sizeof(Collection));
  static TClass* const made = [] {
    using Proxy = ROOT::Detail::TCollectionProxyInfo;
    info.SetNew([](void* place) -> void* { return place != nullptr ? new (place) Collection : new Collection; });
    info.SetDelete([](void* collection) { delete static_cast<Collection*>(collection); });
    info.AdoptCollectionProxyInfo(Proxy::Generate(Proxy::Pushback<Collection>()));
    return info.GetClass();
  }();
  return made;
}

/// What a branch is filled from.
class BranchValue {
 public:
  virtual ~BranchValue() = default;
  virtual void set(const Values& values, std::size_t entry) = 0;
};

template <class T>
void take(const Values& values, std::size_t /*level*/, std::int64_t position, T& number) {
  std::memcpy(&number, &values.bytes[position * sizeof(T)], sizeof(T));
}

template <class Item>
void take(const Values& values, std::size_t level, std::int64_t position, std::vector<Item>& items) {
  const std::int64_t first = values.offsets[level][position];
  const std::int64_t end = values.offsets[level][position + 1];
  if constexpr (std::is_arithmetic_v<Item>) {
    const auto* numbers = reinterpret_cast<const Item*>(values.bytes.data());
    items.assign(numbers + first, numbers + end);
  } else {
    items.resize(end - first);
    for (std::int64_t i = first; i < end; ++i) take(values, level + 1, i, items[i - first]);
  }
}

template <class Entry>
struct BranchValueOf final : BranchValue {
  void set(const Values& values, std::size_t position) override { take(values, 0, position, entry); }

  Entry entry = {};
  Entry* address = &entry;
};

/// ROOT's type for T.
template <class T>
using RootType =
    std::conditional_t<std::is_same_v<T, std::int8_t>, Char_t,
                       std::conditional_t<std::is_same_v<T, std::int64_t>, Long64_t,
                                          std::conditional_t<std::is_same_v<T, std::uint64_t>, ULong64_t, T>>>;

template <class T>
std::unique_ptr<BranchValue> add_branch(TTree& tree, const Branch& branch) {
  const auto add = [&]<class Entry>(const Entry&, const auto& make) -> std::unique_ptr<BranchValue> {
    auto buffer = std::make_unique<BranchValueOf<Entry>>();
    const TBranch* made = make(*buffer);
    check_root_errors();
    if (made == nullptr) fail("cannot create branch ", quote(branch.name));
    return buffer;
  };
  const char* name = branch.name.c_str();
  const auto with_roots_code = [&](auto& buffer) { return tree.Branch(name, &buffer.entry); };
  if (branch.type.depth == 0) return add(T{}, with_roots_code);
  if (branch.type.depth == 1) return add(std::vector<T>{}, with_roots_code);
  if (branch.type.depth > 2) fail("branch ", quote(branch.name), " would have more than two levels of collections");
  using Nested = std::vector<std::vector<T>>;
  return add(Nested{}, [&](auto& buffer) {
    const std::string type = text("vector<vector<", TDataType::GetTypeName(TDataType::GetType(typeid(T))), "> >");
    std::string normal;
    TClassEdit::GetNormalizedName(normal, type);
    return tree.Branch(name, class_of<Nested>(normal)->GetName(), static_cast<void*>(&buffer.address));
  });
}

class Writer final : public FriendTree {
 public:
  Writer(const std::string& path, const std::string& name, const std::vector<Branch>& branches)
      : file_(path, compression) {
    check();
    const std::size_t slash = name.rfind('/');
    TDirectory* directory = &file_;
    if (slash != std::string::npos) {
      file_.mkdir(name.substr(0, slash).c_str());
      directory = file_.GetDirectory(name.substr(0, slash).c_str());
    }
    if (directory == nullptr || slash + 1 == name.size()) fail(quote(name), " cannot name a tree");
    tree_ = new TTree(name.substr(slash + 1).c_str(), "Scores from inloop", 99, directory);  // The file owns it.
    // By default ROOT goes on in a second file at 100 GB, and holds 30 MB of compressed values before it writes.
    TTree::SetMaxTreeSize(std::numeric_limits<Long64_t>::max());
    tree_->SetAutoFlush(100'000);
    tree_->SetAutoSave(0);
    for (const Branch& branch : branches) {
      buffers_.push_back(
          with_type(branch.type.element, [&]<class T>(T) { return add_branch<RootType<T>>(*tree_, branch); }));
    }
  }

  void append(const std::vector<Values>& branches) override {
    const std::size_t entries = branches[0].entries();
    for (std::size_t entry = 0; entry < entries; ++entry) {
      for (std::size_t i = 0; i < branches.size(); ++i) buffers_[i]->set(branches[i], entry);
      if (tree_->Fill() < 0) check(true);
    }
    check();
  }

  void close(const std::string& record) override {
    const TObjString stored(record.c_str());
    check(file_.WriteTObject(&stored, record_key) <= 0);
    check(file_.Write() <= 0);
    file_.Close();
    check();
  }

 private:
  void check(bool failed = false) const {
    check_root_errors();
    if (failed || file_.IsZombie() || file_.TestBit(TFile::kWriteError)) {
      fail("cannot write the file; is the disk full?");
    }
  }

  std::vector<std::unique_ptr<BranchValue>> buffers_;  ///< Before the file, whose tree points into them.
  DraftFile file_;
  TTree* tree_ = nullptr;
};

}  // namespace

std::unique_ptr<FriendTree> create_tree(const std::string& path, const std::string& name,
                                        const std::vector<Branch>& branches) {
  return std::make_unique<Writer>(path, name, branches);
}

}  // namespace inloop::cli
