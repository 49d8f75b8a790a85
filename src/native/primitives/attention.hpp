// Attention as one step, which never holds more than a block of queries' scores.
#pragma once

#include "native/ir/graph.hpp"
#include "native/primitives/map.hpp"

namespace inloop::native {

/// result = after(softmax(before(queries x keys transposed))) x values, in float32. All have the same batch axes first.
struct AttentionOperands {
  Tensor queries;  ///< [..., queries, depth]
  Tensor keys;     ///< [..., keys, depth]
  Tensor values;   ///< [..., keys, size]
  Tensor result;   ///< [..., queries, size]
  /// Masks, biases and scales, each as [..., queries, keys].
  Tensors others;

  /// Elementwise operations, of which each list's last gives the new scores. An operand 0 is the scores, i > 0 is
  /// `others[i - 1]`, and ~i is the result of that list's instruction i.
  std::vector<Map::Instruction> before, after;
};

/// A step that is not yet in the graph.
Step attention_step(const AttentionOperands& operands);

}  // namespace inloop::native
