// A column that is one of the numbers or arrays that make up a branch's entries.
#include <algorithm>

#include "root/basket_column.hpp"

namespace inloop::cli {
namespace {

ColumnType type_of(const Field& field) {
  return {field.number->element(), field.counter != nullptr || field.repeats > 1 ? 1U : 0U};
}

class FieldColumn final : public BasketColumn {
 public:
  FieldColumn(const std::string& name, TBranch& branch, std::vector<Field> fields, std::size_t wanted)
      : BasketColumn(name, branch, type_of(fields[wanted])),
        fields_(std::move(fields)),
        wanted_(wanted),
        counters_(fields_.size()),
        starts_(fields_.size()) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const auto sibling = std::find_if(fields_.begin(), fields_.end(),
                                        [&](const Field& field) { return field.leaf == fields_[i].counter; });
      if (fields_[i].counter != nullptr && sibling < fields_.begin() + i && sibling->number) {
        counters_[i].sibling = sibling - fields_.begin();
      }
    }
  }

 private:
  /// An earlier field, or else another branch. That is read only if the offsets do not give the lengths.
  struct Counter {
    std::optional<std::size_t> sibling;
    std::unique_ptr<Column> column;
    std::optional<Values> values;
  };

  void unpack(const Basket& basket, Values& values) override {
    const Field& field = fields_[wanted_];
    // Past the signed range of a narrow counter, ROOT writes only a part of an array, so that must be compared with it.
    const bool offsets_suffice =
        basket.offsets != nullptr && field.counter != nullptr && field.counter->GetLenType() >= 4;
    const bool is_run = fields_.size() == 1 && !field.has_flag && (field.counter == nullptr || offsets_suffice);
    is_run ? unpack_run(basket, values) : unpack_entries(basket, values);
  }

  /// The basket holds this field's numbers and nothing else, as in NanoAOD.
  void unpack_run(const Basket& basket, Values& values) const {
    const Field& field = fields_[wanted_];
    const std::int64_t item_size = field.number->size() * field.repeats;
    if (field.counter == nullptr) {
      require(basket.end - basket.begin == basket.entries * item_size, basket.first_entry);
      for (std::int64_t i = 0; i < basket.entries && type.depth != 0; ++i) values.add_list(0, field.repeats);
    } else {
      for (std::int64_t i = 0; i < basket.entries; ++i) {
        const std::int64_t size = basket.offset(i + 1) - basket.offset(i);
        require(size % item_size == 0, basket.first_entry + i);
        values.add_list(0, size / item_size * field.repeats);
      }
    }
    field.number->unpack(basket.bytes + basket.begin, (basket.end - basket.begin) / field.number->size(), values);
  }

  void unpack_entries(const Basket& basket, Values& values) {
    read_counters(basket);
    std::int64_t at = basket.begin;
    for (std::int64_t i = 0; i < basket.entries; ++i) {
      const std::int64_t entry = basket.first_entry + i;
      const std::int64_t end = basket.offsets != nullptr ? basket.offset(i + 1) : basket.end;
      const auto take = [&](std::int64_t count, std::int64_t size) {
        require(count >= 0 && count <= (end - at) / size, entry);
        return basket.bytes + std::exchange(at, at + count * size);
      };
      for (std::size_t position = 0; position < fields_.size(); ++position) {
        const Field& field = fields_[position];
        if (!field.number) {
          if (at == end) continue;  // Some versions of ROOT write nothing for an empty string.
          const std::int64_t length = static_cast<unsigned char>(*take(1, 1));
          take(length == 255 ? StoredNumber::of(kInt_t)->as_length(take(1, 4)) : length, 1);
          continue;
        }
        const bool is_null = field.has_flag && *take(1, 1) == 0;
        const std::int64_t count = is_null ? 0 : length(position, i) * field.repeats;
        starts_[position] = take(count, field.number->size());
        if (position != wanted_) continue;
        field.number->unpack(starts_[position], count, values);
        if (type.depth != 0) values.add_list(0, count);
      }
      require(at == end || (basket.offsets == nullptr && i + 1 < basket.entries), entry);
    }
  }

  void read_counters(const Basket& basket) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      TLeaf* leaf = fields_[i].counter;
      Counter& counter = counters_[i];
      if (leaf == nullptr || counter.sibling) continue;
      require(leaf->GetBranch() != nullptr && leaf->GetLeafCount() == nullptr, basket.first_entry);
      require(leaf->GetBranch() != fields_[i].leaf->GetBranch(), basket.first_entry);
      if (!counter.column) counter.column = open_leaf(leaf->GetName(), *leaf);
      require(counter.column->type.depth == 0, basket.first_entry);
      counter.column->read(basket.first_entry, basket.first_entry + basket.entries,
                           counter.values.emplace(counter.column->type));
    }
  }

  /// The value of a field's counter in the basket's entry `i`, whose earlier fields have been passed.
  std::int64_t length(std::size_t position, std::int64_t i) const {
    const Counter& counter = counters_[position];
    if (counter.sibling) return fields_[*counter.sibling].number->as_length(starts_[*counter.sibling]);
    return counter.values ? length_at(*counter.values, i) : 1;
  }

  std::vector<Field> fields_;
  std::size_t wanted_;
  std::vector<Counter> counters_;
  std::vector<const char*> starts_;  ///< Of the fields of the current entry.
};

}  // namespace

std::unique_ptr<Column> open_field(const std::string& name, TBranch& branch, std::vector<Field> fields,
                                   std::size_t wanted) {
  for (const Field& field : fields) {
    if (field.repeats < 1) refuse_column(name, "in a branch with an array of unknown length");
  }
  return std::make_unique<FieldColumn>(name, branch, std::move(fields), wanted);
}

}  // namespace inloop::cli
