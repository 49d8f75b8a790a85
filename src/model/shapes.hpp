// Whether a caller's shapes suit a model.
#pragma once

#include <optional>
#include <span>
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

/// The shape that a caller's tensor has as this input, if it suits. One of too low a rank gains leading axes of
/// length 1.
std::optional<Shape> shape_for(const TensorRef& tensor, const ValueInfo& info);

/// Whether two shapes are the same but for axes of length 1.
bool equal_but_for_ones(const Shape& a, const Shape& b);

/// Whether a caller's output can hold the result. One of another rank may differ in axes of length 1.
inline bool holds(const TensorRef& output, const Shape& result) {
  if (output.flat) return static_cast<std::size_t>(output.shape[0]) == result.count();
  if (output.shape.size() == result.size() && !output.vector) return output.shape == result;
  return equal_but_for_ones(output.shape, result);
}

/// False if what the model declares rules out that the two ever have one shape.
bool may_agree(const ValueInfo& a, const ValueInfo& b);

/// The row-major position of an element; none if it is out of range.
std::optional<std::int64_t> position_in(const Shape& shape, std::span<const std::int64_t> coordinates);

/// "float32[1, 25, 23]" or "7 float32 values"
std::string to_string(const TensorRef& tensor);

/// Two axes of a model's inputs that have one name.
struct SharedAxis {
  std::size_t input, axis, other_input, other_axis;
};
std::vector<SharedAxis> shared_axes(const std::vector<ValueInfo>& inputs);

}  // namespace inloop
