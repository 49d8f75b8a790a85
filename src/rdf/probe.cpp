#include "rdf/probe.hpp"

#include <algorithm>

#include "core/element.hpp"

namespace inloop::rdf {
namespace {

/// No value is zero, nor becomes zero as an integer: ONNX Runtime ends the process on an integer division by it.
Shape try_run(const Model& model, const Feeds& feeds, std::size_t output, std::int64_t objects, double real) {
  const std::int64_t integer = 1;
  const Lease context = model.lease();
  for (const Feed& feed : feeds.feeds) {
    const std::int64_t length = feed.ragged_axis ? std::clamp(objects, feed.min_length, feed.max_length) : 1;
    const Shape shape = feed.is_set ? feed.shape_for(length * feed.unit) : feed.shape;
    const ElementType type = feed.info->type;
    const void* const value = is_floating(type) ? static_cast<const void*>(&real) : &integer;
    row_copier(is_floating(type) ? ElementType::float64 : ElementType::int64, type)(
        static_cast<const std::byte*>(value), 0, static_cast<std::byte*>(context->input(feed.input, type, shape)),
        feed.element_bytes, static_cast<std::int64_t>(shape.count()));
  }
  context->run();
  return context->any_output(output).shape;
}

}  // namespace

std::optional<std::vector<Dimension>> probe_shape(const Model& model, const Feeds& feeds, std::size_t output) {
  try {
    // Enough objects for a model that looks for each one's nearest neighbours.
    const Shape first = try_run(model, feeds, output, 32, 2.5);
    const Shape second = try_run(model, feeds, output, 33, -3.5);
    if (first.size() != second.size()) return std::nullopt;
    std::vector<Dimension> axes(first.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (first[axis] == second[axis]) axes[axis].length = first[axis];
    }
    return axes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace inloop::rdf
