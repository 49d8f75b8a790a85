// Reading an RNTuple.
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleView.hxx>
#include <algorithm>
#include <optional>

#include "root/datasets.hpp"

namespace inloop::cli {
namespace {

using ROOT::DescriptorId_t;

/// Numbers that lie one in each entry, in arrays of a fixed length, or in a collection.
template <class T>
class NumberColumn final : public RunColumn {
 public:
  NumberColumn(ROOT::RNTupleReader& reader, DescriptorId_t field, std::optional<DescriptorId_t> collection,
               std::size_t repeats)
      : numbers_(reader.GetView<T>(field)), repeats_(std::max<std::size_t>(repeats, 1)) {
    if (collection) collection_.emplace(reader.GetCollectionView(*collection));
    is_collection = collection || repeats != 0;
    is_floating = std::is_floating_point_v<T>;
  }

  void read(std::int64_t first, std::int64_t end) override {
    const auto add = [&](auto index) { values.cells.push_back(to_cell(*this, numbers_(index))); };
    for (std::int64_t entry = first; entry < end; ++entry) {
      if (collection_) {
        for (const auto index : collection_->GetCollectionRange(entry)) add(index);
      } else {
        for (std::size_t i = 0; i < repeats_; ++i) add(entry * repeats_ + i);
      }
      values.end_entry();
    }
  }

 private:
  ROOT::RNTupleView<T> numbers_;
  std::optional<ROOT::RNTupleCollectionView> collection_;
  std::size_t repeats_;
};

/// The length of a collection, as nMuon is.
template <class T>
class CountColumn final : public RunColumn {
 public:
  CountColumn(ROOT::RNTupleReader& reader, DescriptorId_t field)
      : count_(reader.GetView<ROOT::RNTupleCardinality<T>>(field)) {}

  void read(std::int64_t first, std::int64_t end) override {
    for (std::int64_t entry = first; entry < end; ++entry) {
      values.cells.push_back(to_cell<T>(*this, count_(entry)));
      values.end_entry();
    }
  }

 private:
  ROOT::RNTupleView<ROOT::RNTupleCardinality<T>> count_;
};

class Ntuple final : public Dataset {
 public:
  Ntuple(std::unique_ptr<TFile> file, const ROOT::RNTuple& anchor, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {
    // Reading ahead would unpack the clusters that other threads are given, on a thread of its own.
    ROOT::RNTupleReadOptions options;
    options.SetClusterCache(ROOT::RNTupleReadOptions::EClusterCache::kOff);
    reader_ = ROOT::RNTupleReader::Open(anchor, options);
  }

  std::string name() const override { return name_; }

  std::vector<std::int64_t> clusters() override {
    std::vector<std::int64_t> starts{static_cast<std::int64_t>(reader_->GetNEntries())};
    for (const auto& cluster : reader_->GetDescriptor().GetClusterIterable()) {
      starts.push_back(static_cast<std::int64_t>(cluster.GetFirstEntryIndex()));
    }
    std::ranges::sort(starts);
    return starts;
  }

  std::vector<std::string> column_names() override {
    std::vector<std::string> names;
    for (const auto& field : reader_->GetDescriptor().GetTopLevelFields()) names.push_back(field.GetFieldName());
    return names;
  }

  Column* column(const std::string& name) override {
    std::unique_ptr<RunColumn> found = open(name);
    if (!found) return nullptr;
    found->name = name;
    return columns_.emplace_back(std::move(found)).get();
  }

  void begin_range(std::int64_t /*first*/, std::int64_t /*end*/) override {}

  void read(std::int64_t first, std::int64_t end) override {
    for (const std::unique_ptr<RunColumn>& column : columns_) {
      column->values.clear();
      column->read(first, end);
    }
  }

 private:
  /// "a.b" is member b of a record a, or of each record of a collection a.
  std::unique_ptr<RunColumn> open(const std::string& name) {
    const ROOT::RNTupleDescriptor& descriptor = reader_->GetDescriptor();
    DescriptorId_t id = descriptor.GetFieldZeroId();
    std::optional<DescriptorId_t> collection;
    std::size_t repeats = 0;
    for (const std::string& part : split(name, '.')) {
      id = descriptor.FindFieldId(part, id);
      if (id == ROOT::kInvalidDescriptorId) return nullptr;
      const ROOT::RFieldDescriptor& field = descriptor.GetFieldDescriptor(id);
      const bool is_collection = field.GetStructure() == ROOT::ENTupleStructure::kCollection;
      if (!is_collection && field.GetNRepetitions() == 0) continue;
      if (collection || repeats != 0 || field.GetLinkIds().size() != 1) refuse_column(name, field.GetTypeName());
      if (is_collection) collection = id;
      repeats = field.GetNRepetitions();
      id = field.GetLinkIds()[0];
    }

    const std::string type = descriptor.GetFieldDescriptor(id).GetTypeName();
    const auto make = [&]<class T>(T) { return std::make_unique<NumberColumn<T>>(*reader_, id, collection, repeats); };
    if (type == "float") return make(float{});
    if (type == "double") return make(double{});
    if (type == "bool") return make(bool{});
    if (type == "char") return make(char{});
    if (type == "std::int8_t") return make(std::int8_t{});
    if (type == "std::uint8_t") return make(std::uint8_t{});
    if (type == "std::int16_t") return make(std::int16_t{});
    if (type == "std::uint16_t") return make(std::uint16_t{});
    if (type == "std::int32_t") return make(std::int32_t{});
    if (type == "std::uint32_t") return make(std::uint32_t{});
    if (type == "std::int64_t") return make(std::int64_t{});
    if (type == "std::uint64_t") return make(std::uint64_t{});
    if (type.starts_with("ROOT::RNTupleCardinality<") && !collection && repeats == 0) {
      if (type.ends_with("32_t>")) return std::make_unique<CountColumn<std::uint32_t>>(*reader_, id);
      return std::make_unique<CountColumn<std::uint64_t>>(*reader_, id);
    }
    refuse_column(name, type.empty() ? "a record" : collection ? "a collection of " + type : type);
  }

  std::unique_ptr<TFile> file_;
  std::string name_;
  std::unique_ptr<ROOT::RNTupleReader> reader_;
  std::vector<std::unique_ptr<RunColumn>> columns_;
};

}  // namespace

std::unique_ptr<Dataset> open_ntuple(std::unique_ptr<TFile> file, const std::string& name) {
  const std::unique_ptr<ROOT::RNTuple> anchor(file->Get<ROOT::RNTuple>(name.c_str()));
  check_root_errors();
  if (!anchor) fail("RNTuple ", in_quotes(name), " cannot be read");
  return std::make_unique<Ntuple>(std::move(file), *anchor, name);
}

}  // namespace inloop::cli
