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

Shape with_leading_ones(const Shape& shape, const ValueInfo& info) {
  Shape result;
  while (result.size() + shape.size() < info.shape.size()) result.push_back(1);
  for (const std::int64_t length : shape) result.push_back(length);
  return result;
}

bool holds(const TensorRef& output, const Shape& result) {
  if (output.flat) return static_cast<std::size_t>(output.shape[0]) == result.count();
  if (output.shape.size() == result.size()) return output.shape == result;
  return without_ones(output.shape) == without_ones(result);
}

std::string to_string(const TensorRef& tensor) {
  if (!tensor.flat) return text(tensor.type, tensor.shape);
  return text(tensor.shape[0], " ", tensor.type, tensor.shape[0] == 1 ? " value" : " values");
}

std::vector<SharedAxis> shared_axes(const std::vector<ValueInfo>& inputs) {
  std::vector<SharedAxis> result;
  std::unordered_map<std::string_view, std::pair<std::size_t, std::size_t>> first;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].kind != ValueKind::tensor) continue;
    for (std::size_t axis = 0; axis < inputs[input].shape.size(); ++axis) {
      const Dimension& dimension = inputs[input].shape[axis];
      if (dimension.is_fixed() || dimension.name.empty()) continue;
      const auto [place, added] = first.try_emplace(dimension.name, input, axis);
      if (!added) result.push_back({input, axis, place->second.first, place->second.second});
    }
  }
  return result;
}

}  // namespace inloop
