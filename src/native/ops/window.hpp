// The sliding window of convolutions and pools. Tensors here are [batch, positions..., channels].
#pragma once

#include "native/lower/node_reader.hpp"

namespace inloop::native {

inline Tensor channels_last(const Tensor& x) { return move_axis(x, 1, x.rank() - 1); }
inline Tensor channels_first(const Tensor& x) { return move_axis(x, x.rank() - 1, 1); }

/// Each list has one entry for each axis of positions.
struct Window {
  /// Reads the strides, dilations and explicit pads.
  Window(NodeReader& node, Dims kernel_shape);

  /// Sets the pads that auto_pad asks for, and the number of windows on each axis.
  void fit(const Tensor& x, bool ceil_mode = false);
  /// The distance that a window spans.
  Dim extent(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  /// x with its pads, and as much more as the last window overhangs.
  Tensor padded(const Tensor& x, double fill) const;
  /// [batch, windows..., taps..., channels], as a view of a padded tensor.
  Tensor over(const Tensor& padded_x) const;

  std::string_view auto_pad;
  Dims kernel, strides, dilations, before, after, counts;
  bool overhangs = false;
};

}  // namespace inloop::native
