// Steps that repeat.
#pragma once

#include <functional>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// What one pass through a loop's body gives.
struct Iteration {
  /// A bool of one element: whether to go on.
  Tensor continues;
  Tensors states;
  /// Collected along a new first axis.
  Tensors elements;
};

using LoopBody = std::function<Iteration(const Dim& index, const Tensors& states)>;

/// Runs the body up to `count` times, if it `starts` and while it continues. Returns the last states, and then the
/// collected elements. A short loop whose end is known at load is unrolled. In any other, no state or element may
/// change its shape.
Tensors repeat(Graph& graph, const Dim& count, const Dim& starts, const Tensors& states, const LoopBody& body);

}  // namespace inloop::native
