// sum, mean, min, max, any, all, argmin and argmax of a collection. As in NumPy, a NaN is every extreme.
#include <cmath>

#include "columns/formula/members.hpp"

namespace inloop::detail::columns {
namespace {

/// Calls `use(k, value)` for each member that counts.
template <class T, class Use>
void for_each_counted(const Formula& node, const Coordinate& parent, const Use& use) {
  const Formula& values = *node.operands[0];
  const std::int64_t length = length_at(node.scanned, values.depth, parent);
  if (!node.operands[1]) return for_each_member<T>(values, values.depth, parent, length, use);
  for_each_member(*node.operands[1], values.depth, parent, length, [&](std::int64_t k, double counts) {
    if (counts != 0) {
      use(k, value_at<T>(values, {parent.columns, parent.event, values.depth == 1 ? k : parent.object, k}));
    }
  });
}

template <class T>
void aggregate(const Formula& node, const Coordinate& parent, Scratch::Slot& slot) {
  using enum Reduction;
  const Reduction kind = node.reduction;
  T total = 0;
  T extreme = 0;
  std::int64_t place = -1;
  std::int64_t count = 0;
  std::int64_t true_ones = 0;
  for_each_counted<T>(node, parent, [&](std::int64_t k, T value) {
    total += value;
    true_ones += value != 0 ? 1 : 0;
    const bool stays = kind == min || kind == argmin ? value >= extreme : value <= extreme;
    if (count++ == 0 || (!stays && !std::isnan(static_cast<double>(extreme)))) {
      extreme = value;
      place = k;
    }
  });
  if (kind == sum && node.is_real) {
    slot.value = static_cast<double>(total);
  } else if (node.is_real) {
    slot.value = count == 0     ? node.real
                 : kind == mean ? static_cast<double>(total) / static_cast<double>(count)
                                : static_cast<double>(extreme);
  } else if (kind == sum) {
    slot.whole = static_cast<Integer>(total);
    if (!fits_64_bits(slot.whole)) fail("an integer needs more than 64 bits in ", quote(node.text));
  } else {
    slot.whole = !node.is_truth ? place : (kind == any ? true_ones > 0 : true_ones == count) ? 1 : 0;
  }
}

}  // namespace

const Scratch::Slot& aggregated(const Formula& node, const Coordinate& coordinate) {
  Scratch::Slot& slot = coordinate.columns.scratch->slots[node.slot];
  const std::int64_t object = node.depth == 1 ? coordinate.object : 0;
  if (slot.event == coordinate.event && slot.object == object) return slot;
  slot.event = -1;
  (node.operands[0]->is_real ? aggregate<double> : aggregate<Integer>)(node, coordinate, slot);
  slot.event = coordinate.event;
  slot.object = object;
  return slot;
}

}  // namespace inloop::detail::columns
