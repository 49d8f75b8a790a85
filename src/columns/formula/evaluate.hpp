// The values of formulas, a block of coordinates at a time. Nothing here allocates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "columns/formula/formula.hpp"

namespace inloop::detail::columns {

/// Enough to hide the cost of walking a tree, and little enough for the stack.
inline constexpr std::size_t block_size = 64;

template <class T>
using Block = std::array<T, block_size>;

/// An event of the batch, an object of that event, and a constituent of that object. A node reads as many of the three
/// as it has levels, and they must lie within its lengths.
struct Coordinate {
  const ColumnView* columns = nullptr;
  std::int64_t event = 0;
  std::int64_t object = 0;
  std::int64_t constituent = 0;
};

struct Coordinates {
  explicit Coordinates(const Coordinate& one)
      : columns(one.columns), at{&one.event, &one.object, &one.constituent}, count(1) {}
  Coordinates(const ColumnView* views, std::array<const std::int64_t*, max_depth + 1> positions, std::size_t size)
      : columns(views), at(positions), count(size) {}

  Coordinate operator[](std::size_t i) const { return {columns, at[0][i], at[1][i], at[2][i]}; }
  Coordinates slice(std::size_t first, std::size_t size) const {
    return {columns, {at[0] + first, at[1] + first, at[2] + first}, size};
  }

  const ColumnView* columns;
  std::array<const std::int64_t*, max_depth + 1> at;
  std::size_t count;
};

/// At most block_size coordinates. Only a node that is not real has integers.
void evaluate(const Node& node, const Coordinates& coordinates, double* values);
void evaluate(const Node& node, const Coordinates& coordinates, Integer* values);

template <class T>
T value_at(const Node& node, const Coordinate& coordinate) {
  T value{};
  evaluate(node, Coordinates(coordinate), &value);
  return value;
}

/// The number of the event's objects for the level 1, or of the object's constituents for 2. Throws if they disagree.
std::int64_t length_at(const Lengths& lengths, int level, const Coordinate& coordinate);
/// For what is skipped, and so has no faults: that of the first, or 0 if it has none.
std::int64_t lenient_length_at(const Lengths& lengths, int level, const Coordinate& coordinate);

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
