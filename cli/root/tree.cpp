// Reading a TTree.
#include <TBranch.h>
#include <TClass.h>
#include <TDataType.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TROOT.h>
#include <TTree.h>
#include <TTreeReader.h>
#include <TTreeReaderArray.h>
#include <TTreeReaderValue.h>
#include <TVirtualCollectionProxy.h>

#include "root/datasets.hpp"

namespace inloop::cli {
namespace {

template <class T>
class ScalarColumn final : public Column {
 public:
  ScalarColumn(TTreeReader& reader, const std::string& name) : value_(reader, name.c_str()) {}

  void read(std::int64_t /*entry*/, bool as_integers, std::vector<Cell>& values) override {
    const T* value = value_.Get();
    if (value == nullptr) fail("cannot read column ", in_quotes(value_.GetBranchName()));
    values.resize(1);
    values[0] = to_cell(*value, as_integers);
  }

 private:
  TTreeReaderValue<T> value_;
};

template <class T>
class ArrayColumn final : public Column {
 public:
  ArrayColumn(TTreeReader& reader, const std::string& name) : array_(reader, name.c_str()) {}

  void read(std::int64_t /*entry*/, bool as_integers, std::vector<Cell>& values) override {
    const std::size_t size = array_.GetSize();
    const T* first = size == 0 ? nullptr : &array_[0];
    if (array_.GetReadStatus() == ROOT::Internal::TTreeReaderValueBase::kReadError) {
      check_root_errors();
      fail("cannot read column ", in_quotes(array_.GetBranchName()));
    }
    const bool contiguous = array_.IsContiguous();
    values.resize(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = to_cell(contiguous ? first[i] : array_[i], as_integers);
  }

 private:
  TTreeReaderArray<T> array_;
};

/// A std::vector<bool> has no element to refer to, so an array reader cannot take it.
class BitsColumn final : public Column {
 public:
  BitsColumn(TTreeReader& reader, const std::string& name) : bits_(reader, name.c_str()) { is_collection = true; }

  void read(std::int64_t /*entry*/, bool as_integers, std::vector<Cell>& values) override {
    const std::vector<bool>* bits = bits_.Get();
    if (bits == nullptr) fail("cannot read column ", in_quotes(bits_.GetBranchName()));
    values.clear();
    for (const bool bit : *bits) values.push_back(to_cell(bit, as_integers));
  }

 private:
  TTreeReaderValue<std::vector<bool>> bits_;
};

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

  std::unique_ptr<Column> column(const std::string& given) override {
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
    if (type == "vector<bool>") return std::make_unique<BitsColumn>(reader_, name);
    const bool is_array = leaf->GetLeafCount() != nullptr || leaf->GetLenStatic() > 1;
    if (const TDataType* number = gROOT->GetType(type.c_str())) return make(name, type, number->GetType(), is_array);
    const TClass* container = TClass::GetClass(type.c_str());
    const TVirtualCollectionProxy* proxy = container != nullptr ? container->GetCollectionProxy() : nullptr;
    if (proxy == nullptr || is_array) refuse_column(name, type);
    return make(name, type, proxy->GetType(), true);
  }

  void begin_range(std::int64_t first, std::int64_t end) override {
    load(first);
    tree_.SetCacheEntryRange(first, end);
  }

  void load(std::int64_t entry) override {
    if (reader_.SetEntry(entry) == TTreeReader::kEntryValid) return;
    check_root_errors();
    fail("the entry cannot be read");
  }

 private:
  TLeaf* find_leaf(const std::string& name) {
    for (TObject* object : *tree_.GetListOfLeaves()) {
      auto* leaf = static_cast<TLeaf*>(object);
      if (name == column_name(*leaf)) return leaf;
    }
    return nullptr;
  }

  template <class T>
  std::unique_ptr<Column> make(const std::string& name, bool is_collection) {
    std::unique_ptr<Column> column;
    if (is_collection) {
      column = std::make_unique<ArrayColumn<T>>(reader_, name);
    } else {
      column = std::make_unique<ScalarColumn<T>>(reader_, name);
    }
    column->is_collection = is_collection;
    column->is_floating = std::is_floating_point_v<T>;
    return column;
  }

  std::unique_ptr<Column> make(const std::string& name, const std::string& type, int number, bool is_collection) {
    switch (number) {
        // clang-format off
      case kFloat_t: case kFloat16_t: return make<Float_t>(name, is_collection);
      case kDouble_t: case kDouble32_t: return make<Double_t>(name, is_collection);
      case kBool_t: return make<Bool_t>(name, is_collection);
      case kChar_t: return make<Char_t>(name, is_collection);
      case kUChar_t: return make<UChar_t>(name, is_collection);
      case kShort_t: return make<Short_t>(name, is_collection);
      case kUShort_t: return make<UShort_t>(name, is_collection);
      case kInt_t: return make<Int_t>(name, is_collection);
      case kUInt_t: return make<UInt_t>(name, is_collection);
      case kLong_t: return make<Long_t>(name, is_collection);
      case kULong_t: return make<ULong_t>(name, is_collection);
      case kLong64_t: return make<Long64_t>(name, is_collection);
      case kULong64_t: return make<ULong64_t>(name, is_collection);
      default: refuse_column(name, type);
        // clang-format on
    }
  }

  std::unique_ptr<TFile> file_;
  TTree& tree_;
  std::string name_;
  TTreeReader reader_;
};

}  // namespace

std::unique_ptr<Dataset> open_tree(std::unique_ptr<TFile> file, const std::string& name) {
  auto* tree = file->Get<TTree>(name.c_str());
  check_root_errors();
  if (tree == nullptr) fail("tree ", in_quotes(name), " cannot be read");
  return std::make_unique<Tree>(std::move(file), *tree, name);
}

}  // namespace inloop::cli
