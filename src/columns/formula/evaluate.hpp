// The values of formulas, a block of coordinates at a time. Only a Scratch allocates, as it grows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "columns/formula/combinations.hpp"
#include "columns/formula/formula.hpp"

namespace inloop::detail::columns {

/// Enough to hide the cost of walking a tree, and little enough for the stack.
inline constexpr std::size_t block_size = 64;

template <class T>
using Block = std::array<T, block_size>;

/// What each selection and reduction came to in the last event or object that it was needed for. Without it, each
/// block of an event's objects would go through all of them again.
struct Scratch {
  struct Slot {
    std::int64_t event = -1;
    std::int64_t object = 0;
    std::vector<std::int64_t> positions;
    double value = 0;
    Integer whole = 0;
  };
  void forget() {
    for (Slot& slot : slots) slot.event = -1;
    combinations.clear();
  }

  std::vector<Slot> slots;
  FoundCombinations combinations;
};

/// The columns of a batch.
struct Views {
  const ColumnView& operator[](std::size_t column) const { return views[column]; }

  const ColumnView* views = nullptr;
  Scratch* scratch = nullptr;  ///< May be null if the formulas need no slots, and have no combinations.
};

/// An event of the batch, an object of that event, and a constituent of that object. A node reads as many of the three
/// as it has levels, and they must lie within its lengths.
struct Coordinate {
  Views columns;
  std::int64_t event = 0;
  std::int64_t object = 0;
  std::int64_t constituent = 0;
};

struct Coordinates {
  explicit Coordinates(const Coordinate& one)
      : columns(one.columns), at{&one.event, &one.object, &one.constituent}, count(1) {}
  Coordinates(Views views, std::array<const std::int64_t*, max_depth + 1> positions, std::size_t size)
      : columns(views), at(positions), count(size) {}

  Coordinate operator[](std::size_t i) const { return {columns, at[0][i], at[1][i], at[2][i]}; }
  Coordinates slice(std::size_t first, std::size_t size) const {
    return {columns, {at[0] + first, at[1] + first, at[2] + first}, size};
  }

  Views columns;
  std::array<const std::int64_t*, max_depth + 1> at;
  std::size_t count;
};

/// At most block_size coordinates. Only a node that is not real has integers.
void evaluate(const Formula& node, const Coordinates& coordinates, double* values);
void evaluate(const Formula& node, const Coordinates& coordinates, Integer* values);

template <class T>
T value_at(const Formula& node, const Coordinate& coordinate) {
  T value{};
  evaluate(node, Coordinates(coordinate), &value);
  return value;
}

/// The number of the event's objects for the level 1, or of the object's constituents for 2. Throws if they disagree.
std::int64_t length_at(const Lengths& lengths, int level, const Coordinate& coordinate);
/// For what is skipped, and so has no faults: that of the first, or 0 if it has none.
std::int64_t lenient_length_at(const Lengths& lengths, int level, const Coordinate& coordinate);

/// Whether the node needs a value that is missing, as far as a coordinate at this level tells: a deeper node is asked
/// only about its collections there. Of a choice that cannot be made at this level, both branches count if `is_final`,
/// and otherwise neither.
bool lacks_value(const Formula& node, int level, const Coordinate& coordinate, bool is_final = true);

/// Where a coordinate is among a column's events, objects or constituents.
inline std::int64_t position_in(const ColumnView& column, int level, const Coordinate& coordinate) {
  if (level == 0) return coordinate.event;
  const std::int64_t object = column.offsets[0][coordinate.event] + coordinate.object;
  return level == 1 ? object : column.offsets[1][object] + coordinate.constituent;
}

inline bool has_missing(const ColumnView& column) {
  return column.missing[0] != nullptr || column.missing[1] != nullptr || column.missing[2] != nullptr;
}

}  // namespace inloop::detail::columns
