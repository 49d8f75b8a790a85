// Primitives that are a plain function of the operands' last axes.
#pragma once

#include <array>
#include <functional>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// The last axis of one operand. Steps are in elements.
struct Line {
  template <class T>
  T& at(std::int64_t i) const {
    return reinterpret_cast<T*>(data)[i * step];
  }

  /// The line that is `count` after this one in its run.
  Line later(std::int64_t count) const { return {data + count * next_bytes, length, step, next_bytes}; }

  std::byte* data;
  std::int64_t length;
  std::int64_t step;
  std::int64_t next_bytes;
};

/// Takes a run of `count` lines: the first line of each input, and then of each output.
using LineFunction = std::function<void(const Line* first, std::int64_t count)>;

/// Makes a LineFunction of `function(lines)`, which takes one line of each of the operands.
template <std::size_t Operands, class Function>
LineFunction line_by_line(const Function& function) {
  return [function](const Line* first, std::int64_t count) {
    if (count == 1) return function(first);
    std::array<Line, Operands> lines;
    for (std::int64_t line = 0; line < count; ++line) {
      for (std::size_t i = 0; i < Operands; ++i) lines[i] = first[i].later(line);
      function(lines.data());
    }
  };
}

/// A row-major result with a line of `length` for each line of x.
Tensor allocate_lines(const Tensor& x, ElementType type, const Dim& length);

/// Takes the function through every index of the other axes, which the operands share. Returns the first output.
Tensor for_each_line(std::string name, LineFunction function, Tensors inputs, Tensors outputs);

}  // namespace inloop::native
