// Constant indices that a strided view can stand for.
#pragma once

#include <optional>
#include <vector>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// The indices first + i * step + j * step' + ..., for nested counters i, j, ...
struct Progression {
  struct Counter {
    std::int64_t count, step;
  };

  /// x, with one axis for each counter in place of `axis`.
  Tensor along(Tensor x, std::size_t axis) const;
  bool may_repeat() const;

  std::int64_t first;
  /// From the innermost.
  std::vector<Counter> counters;
};

/// That of a constant's elements, in row-major order, if they have one and all lie from 0 up to `length`.
std::optional<Progression> progression_of(const Tensor& indices, const Dim& length);

}  // namespace inloop::native
