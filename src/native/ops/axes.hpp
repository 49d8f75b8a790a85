// Lists of axes that may be known only in a call.
#pragma once

#include "native/ir/graph.hpp"

namespace inloop::native {

class AxisList {
 public:
  /// Requires that each is within the rank, and unless they `may_repeat`, different from the others.
  AxisList(Graph& graph, const Dims& axes, std::size_t rank, bool may_repeat = false);

  /// The axes in ascending order, if they are known at load.
  std::optional<Axes> known() const;
  /// Whether this axis is in the list.
  Dim has(std::size_t axis) const { return pick(axis, Dims(axes_.size(), 1), 0); }
  /// The one of `values` that has this axis's position in the list, or `otherwise`.
  Dim pick(std::size_t axis, const Dims& values, Dim otherwise) const;
  /// The shape without the listed axes.
  Dims removed_from(const Dims& shape) const;
  /// The shape with lengths of 1 at the listed axes of the result.
  Dims inserted_in(const Dims& shape) const;

 private:
  Dims axes_;
  std::size_t rank_;
};

}  // namespace inloop::native
