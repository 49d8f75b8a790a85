// Whether a caller's shapes suit a model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine.hpp"

namespace inloop {

inline bool fits(const Shape& shape, const ValueInfo& info) {
  if (info.has_shape && shape.size() != info.shape.size()) return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) return false;
    if (info.has_shape && info.shape[axis].is_fixed() && info.shape[axis].length != shape[axis]) return false;
  }
  return true;
}

/// The shape of `count` flat values. One dynamic axis takes what the fixed ones leave; if there are two, and one is
/// the first axis, that is a batch of one.
std::optional<Shape> shape_of_flat(std::size_t count, const ValueInfo& info);

/// `shape`, with leading axes of length 1 added up to the model's rank.
Shape with_leading_ones(const Shape& shape, const ValueInfo& info);

/// Whether a caller's output can hold the result. One of another rank may differ in axes of length 1.
bool holds(const TensorRef& output, const Shape& result);

/// "float32[1, 25, 23]" or "7 float32 values"
std::string to_string(const TensorRef& tensor);

/// Two axes of a model's inputs that have one name.
struct SharedAxis {
  std::size_t input, axis, other_input, other_axis;
};
std::vector<SharedAxis> shared_axes(const std::vector<ValueInfo>& inputs);

}  // namespace inloop
