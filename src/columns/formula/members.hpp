// The nodes that go through all the members of a collection: selections and reductions.
#pragma once

#include <vector>

#include "columns/formula/evaluate.hpp"

namespace inloop::detail::columns {

/// Calls `use(k, value)` with a node's value at each of the first `length` objects of an event, or constituents of an
/// object.
template <class T = double, class Use>
void for_each_member(const Formula& node, int level, const Coordinate& parent, std::int64_t length, const Use& use) {
  std::array<Block<std::int64_t>, max_depth + 1> at;
  Block<T> values;
  for (std::int64_t first = 0; first < length; first += block_size) {
    const auto count = std::min<std::size_t>(block_size, length - first);
    for (std::size_t i = 0; i < count; ++i) {
      at[0][i] = parent.event;
      at[1][i] = parent.object;
      at[2][i] = 0;
      at[level][i] = first + static_cast<std::int64_t>(i);
    }
    evaluate(node, {parent.columns, {at[0].data(), at[1].data(), at[2].data()}, count}, values.data());
    for (std::size_t i = 0; i < count; ++i) use(at[level][i], values[i]);
  }
}

/// The positions that a selection keeps, in the coordinate's event or object. They last until it is asked of another.
const std::vector<std::int64_t>& selected(const Formula& selection, const Coordinate& coordinate);

double reduced(const Formula& reduction, const Coordinate& coordinate);

/// Of a node of the kind `aggregate`: its `value` if it is real, and else its `whole`.
const Scratch::Slot& aggregated(const Formula& node, const Coordinate& coordinate);

}  // namespace inloop::detail::columns
