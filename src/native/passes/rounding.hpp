// Where a rewrite may change how a value is rounded.
#pragma once

#include <vector>

#include "native/ir/graph.hpp"

namespace inloop::native {

enum class Rounding : std::uint8_t {
  same,       ///< It keeps its bits.
  regrouped,  ///< It may be rounded in another order.
};

// These are for a graph in which each map is still one operation.

/// Whether the step is a map in which the last bit of an operand can move the result by a whole step.
bool has_jumps(const Step& step);
/// For each buffer, how it may be rounded: the same, if it reaches an operation with jumps before any layer that rounds
/// it anew.
std::vector<Rounding> allowed_rounding(const Graph& graph);

}  // namespace inloop::native
