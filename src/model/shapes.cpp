// Whether a caller's shapes suit a model.
#include "model/shapes.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"

namespace inloop {
namespace {

Shape without_ones(const Shape& shape) {
  Shape result;
  for (const std::int64_t length : shape) {
    if (length != 1) result.push_back(length);
  }
  return result;
}

Shape with_leading_ones(const Shape& shape, const ValueInfo& info) {
  Shape result;
  while (result.size() + shape.size() < info.shape.size()) result.push_back(1);
  for (const std::int64_t length : shape) result.push_back(length);
  return result;
}

}  // namespace

std::optional<Shape> shape_of_flat(std::size_t count, const ValueInfo& info) {
  if (!info.has_shape) return Shape{count};
  Shape shape;
  std::optional<std::size_t> open;
  for (const Dimension& axis : info.shape) {
    if (!axis.is_fixed()) {
      if (open.value_or(0) != 0) return std::nullopt;
      open = shape.size();
    }
    shape.push_back(axis.is_fixed() ? axis.length : 1);
  }
  if (open && shape.count() != 0) shape[*open] = static_cast<std::int64_t>(count / shape.count());
  if (shape.count() != count) return std::nullopt;
  return shape;
}

std::optional<Shape> shape_for(const TensorRef& tensor, const ValueInfo& info) {
  if (tensor.flat) return shape_of_flat(tensor.shape.count(), info);
  if (const Shape own = with_leading_ones(tensor.shape, info); fits(own, info)) return own;
  if (!tensor.vector) return std::nullopt;
  const std::optional<Shape> line = shape_of_flat(tensor.shape.count(), info);
  return line && equal_but_for_ones(*line, tensor.shape) ? line : std::nullopt;
}

bool equal_but_for_ones(const Shape& a, const Shape& b) { return without_ones(a) == without_ones(b); }

bool may_agree(const ValueInfo& a, const ValueInfo& b) {
  const auto may_be_equal = [](const Dimension& x, const Dimension& y) {
    return !x.is_fixed() || !y.is_fixed() || x.length == y.length;
  };
  return !a.has_shape || !b.has_shape || std::ranges::equal(a.shape, b.shape, may_be_equal);
}

std::optional<std::int64_t> position_in(const Shape& shape, std::span<const std::int64_t> coordinates) {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis]) return std::nullopt;
    if (__builtin_mul_overflow(position, shape[axis], &position) ||
        __builtin_add_overflow(position, coordinates[axis], &position)) {
      return std::nullopt;
    }
  }
  return position;
}

std::string to_string(const TensorRef& tensor) {
  if (!tensor.flat) return text(tensor.type, tensor.shape);
  return text(tensor.shape[0], " ", tensor.type, tensor.shape[0] == 1 ? " value" : " values");
}

std::vector<SharedAxis> shared_axes(const std::vector<ValueInfo>& inputs) {
  std::vector<SharedAxis> result;
  std::unordered_map<std::string_view, std::vector<std::pair<std::size_t, std::size_t>>> by_name;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].kind != ValueKind::tensor) continue;
    for (std::size_t axis = 0; axis < inputs[input].shape.size(); ++axis) {
      const Dimension& dimension = inputs[input].shape[axis];
      if (dimension.is_fixed() || dimension.name.empty()) continue;
      // An axis is compared with the first of its name that is always there, and with the optional ones before that.
      auto& earlier = by_name[dimension.name];
      for (const auto& [other, other_axis] : earlier) result.push_back({input, axis, other, other_axis});
      if (earlier.empty() || inputs[earlier.back().first].optional) earlier.emplace_back(input, axis);
    }
  }
  return result;
}

}  // namespace inloop
