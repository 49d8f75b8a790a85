// A column's values in a run of entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "inloop/tensor.hpp"

namespace inloop::cli {

struct ColumnType {
  ElementType element = ElementType::undefined;
  std::size_t depth = 0;  ///< 0 for a number in each entry, 1 for a collection, 2 for a collection of collections, ...

  bool operator==(const ColumnType& other) const { return element == other.element && depth == other.depth; }
  bool operator!=(const ColumnType& other) const { return !(*this == other); }
};

/// The numbers, and one array of offsets for each level of nesting, outermost first. Each array starts at 0.
struct Values {
  explicit Values(ColumnType type) : element(type.element), offsets(type.depth, {0}) {}

  std::size_t count() const { return bytes.size() / element_size(element); }
  std::size_t entries() const { return offsets.empty() ? count() : offsets[0].size() - 1; }
  /// Adds a list of `length` items to a level.
  void add_list(std::size_t level, std::int64_t length) { offsets[level].push_back(offsets[level].back() + length); }
  /// Adds `more` numbers, and returns their place.
  std::byte* grow(std::size_t more);
  /// Adds the entries of `other` from `first` up to `end`.
  void append(const Values& other, std::int64_t first, std::int64_t end);
  void clear();

  ElementType element;
  std::vector<std::byte> bytes;
  std::vector<std::vector<std::int64_t>> offsets;
};

/// Returns `use(T{})` for the C++ type T of a number that ROOT can store.
template <class Use>
auto with_type(ElementType type, const Use& use) {
  switch (type) {
      // clang-format off
    case ElementType::float32: return use(float{});
    case ElementType::float64: return use(double{});
    case ElementType::boolean: return use(bool{});
    case ElementType::int8: return use(std::int8_t{});
    case ElementType::uint8: return use(std::uint8_t{});
    case ElementType::int16: return use(std::int16_t{});
    case ElementType::uint16: return use(std::uint16_t{});
    case ElementType::int32: return use(std::int32_t{});
    case ElementType::uint32: return use(std::uint32_t{});
    case ElementType::int64: return use(std::int64_t{});
    case ElementType::uint64: return use(std::uint64_t{});
    default: throw Error("a ROOT file cannot hold " + to_string(type));
      // clang-format on
  }
}

}  // namespace inloop::cli
