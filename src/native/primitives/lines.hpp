// Primitives that are a plain function of the operands' last axes.
#pragma once

#include <functional>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// The last axis of one operand.
struct Line {
  template <class T>
  T& at(std::int64_t i) const {
    return reinterpret_cast<T*>(data)[i * step];
  }

  std::byte* data;
  std::int64_t length;
  std::int64_t step;
};

/// Takes the lines of the inputs, and then those of the outputs.
using LineFunction = std::function<void(const Line*)>;

/// Calls the function at each index of the other axes, which the operands share. Returns the first output.
Tensor for_each_line(std::string name, LineFunction function, Tensors inputs, Tensors outputs);

}  // namespace inloop::native
