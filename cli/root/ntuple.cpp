// Reading an RNTuple.
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleView.hxx>
#include <algorithm>
#include <cstring>
#include <optional>

#include "root/datasets.hpp"

namespace inloop::cli {
namespace {

using ROOT::DescriptorId_t;
using ROOT::RNTupleLocalIndex;

struct Cluster {
  std::int64_t first;
  std::int64_t end;
  DescriptorId_t id;
};

/// A collection, or an array of a fixed length.
struct Level {
  std::optional<ROOT::RNTupleCollectionView> collection;
  std::uint64_t repeats = 0;
};

/// Numbers of type T, in fields of type Stored. Within a cluster, a run of entries is a run of items at each level.
template <class T, class Stored>
class NumberColumn final : public Column {
 public:
  NumberColumn(ROOT::RNTupleReader& reader, const std::vector<Cluster>& clusters, std::vector<Level> levels,
               DescriptorId_t field)
      : Column({element_type_of<T>, levels.size()}),
        clusters_(clusters),
        levels_(std::move(levels)),
        numbers_(reader.GetView<Stored>(field)) {}

  void read(std::int64_t first, std::int64_t end, Values& values) override {
    while (first < end) {
      const auto cluster = std::partition_point(clusters_.begin(), clusters_.end(),
                                                [&](const Cluster& each) { return each.end <= first; });
      if (cluster == clusters_.end() || cluster->first > first) fail("entry ", first, " is in no cluster");
      const std::int64_t stop = std::min(end, cluster->end);
      read_items(cluster->id, first - cluster->first, stop - cluster->first, values);
      first = stop;
    }
  }

 private:
  void read_items(DescriptorId_t cluster, std::uint64_t first, std::uint64_t end, Values& values) {
    for (std::size_t depth = 0; depth < levels_.size() && first < end; ++depth) {
      Level& level = levels_[depth];
      const std::int64_t before = values.offsets[depth].back();
      std::uint64_t inner = first * level.repeats;
      for (std::uint64_t i = first; i < end; ++i) {
        if (!level.collection) {
          values.add_list(depth, level.repeats);
          continue;
        }
        const auto range = level.collection->GetCollectionRange(RNTupleLocalIndex(cluster, i));
        if (i == first) inner = (*range.begin()).GetIndexInCluster();
        values.add_list(depth, range.size());
      }
      first = inner;
      end = inner + (values.offsets[depth].back() - before);
    }
    std::byte* to = values.grow(end - first);
    for (std::uint64_t i = first; i < end; ++i, to += sizeof(T)) {
      const T number = numbers_(RNTupleLocalIndex(cluster, i));
      std::memcpy(to, &number, sizeof number);
    }
  }

  const std::vector<Cluster>& clusters_;
  std::vector<Level> levels_;
  ROOT::RNTupleView<Stored> numbers_;
};

class Ntuple final : public Dataset {
 public:
  Ntuple(std::unique_ptr<InputFile> file, const ROOT::RNTuple& anchor, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {
    // Reading ahead would unpack the clusters that other threads are given, on a thread of its own.
    ROOT::RNTupleReadOptions options;
    options.SetClusterCache(ROOT::RNTupleReadOptions::EClusterCache::kOff);
    reader_ = ROOT::RNTupleReader::Open(anchor, options);
    for (const auto& cluster : reader_->GetDescriptor().GetClusterIterable()) {
      const auto first = static_cast<std::int64_t>(cluster.GetFirstEntryIndex());
      const auto count = static_cast<std::int64_t>(cluster.GetNEntries());
      if (count != 0) clusters_.push_back({first, first + count, cluster.GetId()});
    }
    std::sort(clusters_.begin(), clusters_.end(), [](const Cluster& a, const Cluster& b) { return a.first < b.first; });
  }

  std::string name() const override { return name_; }
  Origin origin() const override { return file_->origin(); }
  std::vector<std::string> records() const override { return file_->records(); }
  std::int64_t entries() const override { return static_cast<std::int64_t>(reader_->GetNEntries()); }

  std::vector<std::int64_t> clusters() override {
    std::vector<std::int64_t> starts;
    for (const Cluster& cluster : clusters_) starts.push_back(cluster.first);
    starts.push_back(entries());
    return starts;
  }

  std::vector<std::string> column_names() override {
    std::vector<std::string> names;
    for (const auto& field : reader_->GetDescriptor().GetTopLevelFields()) names.push_back(field.GetFieldName());
    return names;
  }

  /// "a.b" is member b of a record a, or of each record of a collection a.
  std::unique_ptr<Column> column(const std::string& name) override {
    DescriptorId_t id = reader_->GetDescriptor().GetFieldZeroId();
    std::vector<Level> levels;
    for (const std::string& part : split(name, '.')) {
      const DescriptorId_t member = find_member(id, part);
      if (member == ROOT::kInvalidDescriptorId) return nullptr;
      // An alternative has a value in some entries only.
      if (field(id).GetStructure() == ROOT::ENTupleStructure::kVariant) refuse_column(name, "part of a variant");
      id = unwrap(name, member, levels);
    }
    return numbers(name, id, std::move(levels));
  }

 private:
  const ROOT::RFieldDescriptor& field(DescriptorId_t id) const {
    return reader_->GetDescriptor().GetFieldDescriptor(id);
  }

  /// A base class is a member whose name starts with a colon.
  DescriptorId_t find_member(DescriptorId_t record, const std::string& name) const {
    DescriptorId_t found = reader_->GetDescriptor().FindFieldId(name, record);
    if (found != ROOT::kInvalidDescriptorId) return found;
    for (const DescriptorId_t base : field(record).GetLinkIds()) {
      const DescriptorId_t inherited = starts_with(field(base).GetFieldName(), ":") ? find_member(base, name) : found;
      if (inherited == ROOT::kInvalidDescriptorId || inherited == found) continue;
      if (found != ROOT::kInvalidDescriptorId) {
        fail("member ", quote(name), " is ambiguous: two base classes have it");
      }
      found = inherited;
    }
    return found;
  }

  /// Goes down through collections and arrays, which each add a level, and through enumerations and atomics.
  DescriptorId_t unwrap(const std::string& name, DescriptorId_t id, std::vector<Level>& levels) {
    using Structure = ROOT::ENTupleStructure;
    for (; field(id).GetLinkIds().size() == 1; id = field(id).GetLinkIds()[0]) {
      const Structure structure = field(id).GetStructure();
      if (structure == Structure::kCollection) {
        // These are stored as collections of one value or none, but are no lists.
        const std::string& type = field(id).GetTypeName();
        if (starts_with(type, "std::optional<") || starts_with(type, "std::unique_ptr<")) {
          fail("column ", quote(name), " is optional (", printable(type), "), and a tree cannot hold a missing score; ",
               "fill in its values first, or use inloop.score");
        }
        levels.push_back({.collection = reader_->GetCollectionView(id)});
      } else if (field(id).GetNRepetitions() != 0) {
        levels.push_back({.repeats = field(id).GetNRepetitions()});
      } else if (structure == Structure::kRecord || structure == Structure::kVariant) {
        break;
      }
    }
    return id;
  }

  std::unique_ptr<Column> numbers(const std::string& name, DescriptorId_t id, std::vector<Level> levels) {
    const std::string type = field(id).GetTypeName();
    const auto make = [&]<class T, class Stored = T>(T, Stored = {}) {
      return std::make_unique<NumberColumn<T, Stored>>(*reader_, clusters_, std::move(levels), id);
    };
    if (type == "float") return make(float{});
    if (type == "double") return make(double{});
    if (type == "bool") return make(bool{});
    if (type == "char") return make(std::int8_t{}, char{});
    if (type == "std::int8_t") return make(std::int8_t{});
    if (type == "std::uint8_t") return make(std::uint8_t{});
    if (type == "std::int16_t") return make(std::int16_t{});
    if (type == "std::uint16_t") return make(std::uint16_t{});
    if (type == "std::int32_t") return make(std::int32_t{});
    if (type == "std::uint32_t") return make(std::uint32_t{});
    if (type == "std::int64_t") return make(std::int64_t{});
    if (type == "std::uint64_t") return make(std::uint64_t{});
    // The length of a collection, as nMuon is.
    if (starts_with(type, "ROOT::RNTupleCardinality<")) {
      if (ends_with(type, "32_t>")) return make(std::uint32_t{}, ROOT::RNTupleCardinality<std::uint32_t>{});
      return make(std::uint64_t{}, ROOT::RNTupleCardinality<std::uint64_t>{});
    }
    const std::string item = type.empty() ? "a record" : type;
    refuse_column(name, levels.empty() ? item : "a collection, each of " + item);
  }

  std::unique_ptr<InputFile> file_;
  std::string name_;
  std::unique_ptr<ROOT::RNTupleReader> reader_;
  std::vector<Cluster> clusters_;
};

}  // namespace

std::unique_ptr<Dataset> open_ntuple(std::unique_ptr<InputFile> file, const std::string& name) {
  const std::unique_ptr<ROOT::RNTuple> anchor((*file)->Get<ROOT::RNTuple>(name.c_str()));
  check_root_errors();
  if (!anchor) fail("RNTuple ", quote(name), " cannot be read");
  return std::make_unique<Ntuple>(std::move(file), *anchor, name);
}

}  // namespace inloop::cli
