// Operators that cut tensors, join them or pad them.
#include <algorithm>

#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"
#include "native/ops/axes.hpp"

namespace inloop::native {
namespace {

Dims counting(std::size_t count) {
  Dims values;
  while (values.size() < count) values.emplace_back(std::ssize(values));
  return values;
}

Tensor slice_axis(const Tensor& x, std::size_t axis, const Dim& given_start, const Dim& given_end,
                  const Dim& given_step) {
  const Dim& length = x.shape[axis];
  x.graph().require(negate(equal(given_step, 0)), "a step is 0");
  // Exporters write "to the end" as the largest integer, which no axis reaches.
  const auto bounded = [](const Dim& value) { return min(max(value, -4 * limits::elements), 4 * limits::elements); };
  const Dim step = bounded(given_step);
  const Dim backwards = less(step, 0);
  const auto position = [&](const Dim& given, const Dim& lowest) {
    if (given.low() >= limits::elements) return length - backwards;
    if (given.high() < -limits::elements) return min(lowest, length - backwards);
    return min(max(bounded(given) + select(less(given, 0), length, 0), lowest), length - backwards);
  };
  const Dim start = position(given_start, 0);
  const Dim end = position(given_end, -backwards);
  const Dim count = ceil_div(max(select(backwards, start - end, end - start), 0), max(step, -step));
  return slice(x, axis, start, max(count, 0), count.high() <= 1 ? 1 : step);
}

Results slice_node(NodeReader& node) {
  Tensor x = node[0];
  const std::optional<Dims> starts = node.list("starts", 1, 10);
  const std::optional<Dims> ends = node.list("ends", 2, 10);
  if (!starts || !ends) fail("the starts or the ends are missing");
  const AxisList axes(node.graph(), node.list("axes", 3, 10).value_or(counting(starts->size())), x.rank());
  const Dims steps = node.list("steps", 4, 10).value_or(Dims(starts->size(), 1));
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (axes.has(axis) != 0) {
      x = slice_axis(x, axis, axes.pick(axis, *starts, 0), axes.pick(axis, *ends, x.shape[axis]),
                     axes.pick(axis, steps, 1));
    }
  }
  return x;
}

Results split(NodeReader& node) {
  Graph& graph = node.graph();
  const Tensor& x = node[0];
  const std::size_t axis = node.axis(x.rank(), 0);
  const Dim& length = x.shape[axis];
  const auto count = static_cast<std::int64_t>(node.output_count());
  Dims sizes = node.list("split", 1, 13).value_or(Dims());
  if (count == 0 || node.integer("num_outputs", count) != count) fail("the number of outputs is wrong");
  if (sizes.empty()) {
    const Dim each = exact_quotient(length, count).value_or(ceil_div(length, count));
    sizes.assign(count, each);
    if (node.opset() >= 18) sizes.back() = length - each * (count - 1);
  }
  graph.require(std::ssize(sizes) == count ? 1 : 0, "cannot split a length of {} into [{}]", {{length}, sizes});
  return split_into(x, axis, sizes);
}

/// Pads with the tensor's own elements.
Tensor pad_with_elements(const Tensor& x, std::size_t axis, const Dim& before, const Dim& after,
                         std::string_view mode) {
  Graph& graph = x.graph();
  const Dim& length = x.shape[axis];
  graph.require(either(less(0, length), equal(before + after, 0)), "an empty axis has nothing to pad with");
  const Tensor position = iota(graph, before + length + after) - tensor_of(graph, before);
  const Tensor last = tensor_of(graph, length - 1);
  if (mode == "edge") return gather(x, clip(position, 0, last), axis);
  if (mode == "wrap") return gather(x, apply(Op::mod, position, tensor_of(graph, max(length, 1))), axis);
  return gather(x, last - apply(Op::abs, apply(Op::mod, position, tensor_of(graph, max(2 * length - 2, 1))) - last),
                axis);
}

Results pad_node(NodeReader& node) {
  Tensor x = node[0];
  const std::string_view mode = node.string("mode", "constant");
  const Dims pads = node.list("pads", 1, 11).value_or(Dims());
  const Tensor value = node.opset() >= 11 ? node.optional(2) : scalar_like(x, node.real("value", 0));
  const AxisList axes(node.graph(), node.list("axes", 3, 18).value_or(counting(x.rank())), x.rank());
  Dims before;
  Dims after;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    before.push_back(axes.pick(axis, part(pads, 0, pads.size() / 2), 0));
    after.push_back(axes.pick(axis, part(pads, pads.size() / 2), 0));
  }
  const Tensor fill = value && value.size() != 0 ? reshape(value, {}) : scalar_like(x, 0);
  if (mode == "constant") return pad(x, before, after, fill);
  if (mode != "edge" && mode != "wrap" && mode != "reflect") fail("the mode ", quote(mode), " is not supported");
  x = crop(std::move(x), before, after);
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (before[axis].high() > 0 || after[axis].high() > 0) {
      x = pad_with_elements(x, axis, max(before[axis], 0), max(after[axis], 0), mode);
    }
  }
  return x;
}

const Operators operators = {
    {"Concat", [](NodeReader& node) -> Results { return concat(node.all(), node.axis(node[0].rank())); }},
    {"Pad", pad_node},
    {"Slice", slice_node},
    {"Split", split},
};

}  // namespace
}  // namespace inloop::native
