// Reading a TTree.
#include <TBranch.h>
#include <TClass.h>
#include <TDataType.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TROOT.h>
#include <TTree.h>
#include <TTreeReader.h>
#include <TVirtualCollectionProxy.h>

#include "root/basket_column.hpp"
#include "root/entry_columns.hpp"

namespace inloop::cli {
namespace {

std::string column_name(const TLeaf& leaf) {
  const TBranch& branch = *leaf.GetBranch();
  return (branch.GetNleaves() == 1 ? branch.GetFullName() : leaf.GetFullName()).Data();
}

class Tree final : public Dataset {
 public:
  Tree(std::unique_ptr<TFile> file, TTree& tree, std::string name)
      : file_(std::move(file)), tree_(tree), name_(std::move(name)), reader_(&tree) {
    // ROOT's default is a whole cluster of every branch, for each thread.
    tree_.SetCacheSize(8 << 20);
  }

  std::string name() const override { return name_; }

  std::vector<std::int64_t> clusters() override {
    std::vector<std::int64_t> starts;
    TTree::TClusterIterator cluster = tree_.GetClusterIterator(0);
    for (Long64_t start = cluster(); start < tree_.GetEntries(); start = cluster()) {
      if (!starts.empty() && start <= starts.back()) break;
      starts.push_back(start);
    }
    starts.push_back(tree_.GetEntries());
    return starts;
  }

  std::vector<std::string> column_names() override {
    std::vector<std::string> names;
    for (TObject* leaf : *tree_.GetListOfLeaves()) names.push_back(column_name(*static_cast<TLeaf*>(leaf)));
    return names;
  }

  Column* column(const std::string& given) override {
    const char* alias = tree_.GetAlias(given.c_str());
    const std::string name = alias != nullptr ? alias : given;
    TBranch* branch = tree_.GetBranch(name.c_str());
    TLeaf* leaf = nullptr;
    if (branch == nullptr) {
      leaf = find_leaf(name);
      if (leaf == nullptr) return nullptr;
    } else if (branch->GetListOfLeaves()->GetEntries() == 1) {
      leaf = static_cast<TLeaf*>(branch->GetListOfLeaves()->First());
    } else {
      refuse_column(name, "a list of leaves");
    }
    const std::string type = leaf->GetTypeName();
    if (leaf->InheritsFrom(TLeafC::Class())) refuse_column(name, "a string");
    if (type == "vector<bool>") return keep<BitsColumn>(by_entry_, name, reader_, name.c_str());
    const bool is_array = leaf->GetLeafCount() != nullptr || leaf->GetLenStatic() > 1;
    if (const TDataType* number = gROOT->GetType(type.c_str())) return add(name, *leaf, number->GetType(), is_array);
    const TClass* container = TClass::GetClass(type.c_str());
    const TVirtualCollectionProxy* proxy = container != nullptr ? container->GetCollectionProxy() : nullptr;
    if (proxy == nullptr || is_array) refuse_column(name, type);
    return add(name, *leaf, proxy->GetType(), true);
  }

  void begin_range(std::int64_t first, std::int64_t end) override {
    load(first);
    tree_.SetCacheEntryRange(first, end);
  }

  void read(std::int64_t first, std::int64_t end) override {
    load(first);  // The cache fetches the baskets from this entry on.
    for (const auto& column : by_basket_) {
      column->values.clear();
      column->read(first, end);
    }
    for (const auto& column : by_entry_) column->values.clear();
    for (std::int64_t entry = first; entry < end && !by_entry_.empty(); ++entry) {
      load(entry);
      for (const auto& column : by_entry_) {
        column->read_entry();
        column->values.end_entry();
      }
    }
  }

 private:
  void load(std::int64_t entry) {
    if (reader_.SetEntry(entry) == TTreeReader::kEntryValid) return;
    check_root_errors();
    fail("entry ", entry, " cannot be read");
  }

  TLeaf* find_leaf(const std::string& name) {
    for (TObject* object : *tree_.GetListOfLeaves()) {
      auto* leaf = static_cast<TLeaf*>(object);
      if (name == column_name(*leaf)) return leaf;
    }
    return nullptr;
  }

  template <class Kind, class Columns, class... Arguments>
  static Column* keep(Columns& columns, const std::string& name, Arguments&&... arguments) {
    Column* column = columns.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)).get();
    column->name = name;
    return column;
  }

  template <class T>
  Column* add(const std::string& name, const TLeaf& leaf, bool is_collection) {
    Column* column = nullptr;
    if (has_plain_baskets(leaf) && leaf.GetBranch()->GetTree() == &tree_) {
      column = keep<BasketColumn<T>>(by_basket_, name, leaf);
      tree_.AddBranchToCache(leaf.GetBranch());
    } else if (is_collection) {
      column = keep<ArrayColumn<T>>(by_entry_, name, reader_, name.c_str());
    } else {
      column = keep<ScalarColumn<T>>(by_entry_, name, reader_, name.c_str());
    }
    column->is_collection = is_collection;
    column->is_floating = std::is_floating_point_v<T>;
    return column;
  }

  Column* add(const std::string& name, const TLeaf& leaf, int number, bool is_collection) {
    switch (number) {
        // clang-format off
      case kFloat_t: case kFloat16_t: return add<Float_t>(name, leaf, is_collection);
      case kDouble_t: case kDouble32_t: return add<Double_t>(name, leaf, is_collection);
      case kBool_t: return add<Bool_t>(name, leaf, is_collection);
      case kChar_t: return add<Char_t>(name, leaf, is_collection);
      case kUChar_t: return add<UChar_t>(name, leaf, is_collection);
      case kShort_t: return add<Short_t>(name, leaf, is_collection);
      case kUShort_t: return add<UShort_t>(name, leaf, is_collection);
      case kInt_t: return add<Int_t>(name, leaf, is_collection);
      case kUInt_t: return add<UInt_t>(name, leaf, is_collection);
      case kLong_t: return add<Long_t>(name, leaf, is_collection);
      case kULong_t: return add<ULong_t>(name, leaf, is_collection);
      case kLong64_t: return add<Long64_t>(name, leaf, is_collection);
      case kULong64_t: return add<ULong64_t>(name, leaf, is_collection);
      default: refuse_column(name, leaf.GetTypeName());
        // clang-format on
    }
  }

  std::unique_ptr<TFile> file_;
  TTree& tree_;
  std::string name_;
  TTreeReader reader_;
  std::vector<std::unique_ptr<RunColumn>> by_basket_;
  std::vector<std::unique_ptr<EntryColumn>> by_entry_;
};

}  // namespace

std::unique_ptr<Dataset> open_tree(std::unique_ptr<TFile> file, const std::string& name) {
  auto* tree = file->Get<TTree>(name.c_str());
  check_root_errors();
  if (tree == nullptr) fail("tree ", in_quotes(name), " cannot be read");
  return std::make_unique<Tree>(std::move(file), *tree, name);
}

}  // namespace inloop::cli
