// Convolutions and pools, with the channels last.
#pragma once

#include "formats/graph/emitter.hpp"

namespace inloop::formats::graph {

/// Each list has an entry for each axis between the batch and the channels.
struct Window {
  Dims strides;
  Dims dilations;
  /// As many results as strides fit, with the odd padding at the end.
  bool is_same = false;
  Dims padding = {};  ///< Otherwise: none, or each axis's before and after.
};

/// The kernel is [lengths..., inputs of a group, outputs].
Tensor convolve(const Tensor& x, const Tensor& kernel, const Window& window);
/// The kernel is [lengths..., outputs, inputs], and `lengths` are those of the result.
Tensor convolve_transposed(const Tensor& x, const Tensor& kernel, const Window& window, const Dims& lengths);
/// `op` is "MaxPool" or "AveragePool". The padding takes no part.
Tensor pool(std::string_view op, const Tensor& x, const Dims& lengths, const Window& window);

}  // namespace inloop::formats::graph
