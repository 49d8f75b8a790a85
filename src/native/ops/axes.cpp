// Lists of axes that may be known only in a call.
#include "native/ops/axes.hpp"

#include <algorithm>

namespace inloop::native {

AxisList::AxisList(Graph& graph, const Dims& axes, std::size_t rank, bool may_repeat) : rank_(rank) {
  const auto count = static_cast<std::int64_t>(rank);
  const auto require = [&](const Dim& holds) {
    graph.require(holds, "the axes [{}] do not suit a rank of {}", {axes, {count}});
  };
  for (const Dim& given : axes) {
    require(both(at_most(-count, given), less(given, count)));
    const Dim axis = given + select(less(given, 0), count, 0);
    if (may_repeat && std::ranges::count(axes_, axis) != 0) continue;
    for (const Dim& earlier : axes_) require(negate(equal(axis, earlier)));
    axes_.push_back(axis);
    require(axes_.size() <= rank ? 1 : 0);
  }
}

std::optional<Axes> AxisList::known() const {
  if (!std::ranges::all_of(axes_, &Dim::known)) return std::nullopt;
  Axes sorted;
  for (const Dim& axis : axes_) sorted.push_back(axis.factor);
  std::ranges::sort(sorted);
  return sorted;
}

Dim AxisList::pick(std::size_t axis, const Dims& values, Dim otherwise) const {
  if (values.size() != axes_.size()) {
    throw ShapeError(text("expected one value for each of ", axes_.size(), " axes, got ", values.size()));
  }
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    otherwise = select(equal(axes_[i], static_cast<std::int64_t>(axis)), values[i], otherwise);
  }
  return otherwise;
}

Dims AxisList::removed_from(const Dims& shape) const {
  Dims result(rank_ - axes_.size(), 1);
  Dim position = 0;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const Dim kept = negate(has(axis));
    for (std::int64_t i = 0; i < std::ssize(result); ++i) {
      result[i] = select(both(kept, equal(position, i)), shape[axis], result[i]);
    }
    position = position + kept;
  }
  return result;
}

Dims AxisList::inserted_in(const Dims& shape) const {
  Dims result(rank_, 1);
  Dim position = 0;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const Dim kept = negate(has(axis));
    for (std::int64_t i = 0; i < std::ssize(shape); ++i) {
      result[axis] = select(both(kept, equal(position, i)), shape[i], result[axis]);
    }
    position = position + kept;
  }
  return result;
}

}  // namespace inloop::native
