// The nodes that go through all the members of a collection: selections and reductions.
#include "columns/formula/members.hpp"

#include <optional>

namespace inloop::detail::columns {

const std::vector<std::int64_t>& selected(const Formula& selection, const Coordinate& coordinate) {
  const Formula& mask = *selection.operands[1];
  Scratch::Slot& slot = coordinate.columns.scratch->slots[selection.slot];
  const std::int64_t object = mask.depth == 2 ? coordinate.object : 0;
  if (slot.event == coordinate.event && slot.object == object) return slot.positions;
  slot.event = -1;
  slot.positions.clear();
  for_each_member(mask, mask.depth, coordinate, length_at(selection.scanned, mask.depth, coordinate),
                  [&](std::int64_t k, double is_kept) {
                    if (is_kept != 0) slot.positions.push_back(k);
                  });
  slot.event = coordinate.event;
  slot.object = object;
  return slot.positions;
}

double reduced(const Formula& reduction, const Coordinate& coordinate) {
  Scratch::Slot& slot = coordinate.columns.scratch->slots[reduction.slot];
  if (slot.event == coordinate.event) return slot.value;
  slot.event = -1;
  const Formula& values = *reduction.operands[0];
  const Formula& condition = *reduction.operands[1];
  std::optional<double> result;
  const auto add = [&](double value) {
    // As in ROOT, a NaN is the least or the greatest only if it comes first.
    if (reduction.reduction == Reduction::sum) {
      result = result.value_or(0) + value;
    } else if (!result || (reduction.reduction == Reduction::min ? value < *result : value > *result)) {
      result = value;
    }
  };
  const auto add_members = [&](int level, const Coordinate& parent, std::int64_t length) {
    if (condition.kind == Formula::Kind::constant && condition.real != 0) {
      return for_each_member(values, level, parent, length, [&](std::int64_t, double value) { add(value); });
    }
    for_each_member(condition, level, parent, length, [&](std::int64_t k, double holds) {
      if (holds != 0) add(value_at<double>(values, {parent.columns, parent.event, level == 1 ? k : parent.object, k}));
    });
  };
  const auto objects = static_cast<std::int64_t>(value_at<Integer>(*reduction.operands[2], coordinate));
  if (reduction.scanned.empty()) add_members(1, coordinate, objects);
  for (std::int64_t object = 0; !reduction.scanned.empty() && object < objects; ++object) {
    const Coordinate parent{coordinate.columns, coordinate.event, object};
    add_members(2, parent, length_at(reduction.scanned, 2, parent));
  }
  slot.event = coordinate.event;
  return slot.value = result.value_or(0);
}

}  // namespace inloop::detail::columns
