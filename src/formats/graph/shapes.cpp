// Moving the values of an Emitter's tensors. An axis may count from the end.
#include "formats/graph/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "formats/graph/arithmetic.hpp"
#include "formats/limits.hpp"

namespace inloop::formats::graph {
namespace {

using enum ElementType;

/// The length that `from` leaves for the one -1 of `to`.
std::int64_t remaining(Dims from, Dims to) {
  to.erase(std::ranges::find(to, unknown));
  for (const std::int64_t length : Dims(to)) {
    const auto twin = std::ranges::find(from, length);
    if (length >= unknown || twin == from.end()) continue;
    from.erase(twin);
    to.erase(std::ranges::find(to, length));
  }
  const std::int64_t divisor = count_of(to);
  if (divisor <= 0) return unknown;
  if (count_of(from) >= 0) return count_of(from) / divisor;
  const auto open = std::ranges::min_element(from);
  const std::int64_t length = std::exchange(*open, 1);
  return count_of(from) == divisor ? length : unknown;
}

Tensor as_list(const Tensor& x) { return cast(x.rank() == 0 ? unsqueeze(x, 0) : x, int64); }

}  // namespace

Tensor shape_of(const Tensor& x) {
  Entries entries;
  for (const std::int64_t length : x.shape) entries.push_back({length, length >= 0});
  return x.graph->emit("Shape", {x}, int64, {x.rank()}, {}, entries);
}

Dims dims_in(const Tensor& lengths) {
  if (lengths.rank() > 1) fail("a shape must be a list");
  const std::int64_t rank = lengths.rank() == 0 ? 1 : lengths.length(0, "the rank of a shape");
  if (std::cmp_greater(rank, Shape::max_rank)) fail("a tensor has more than the limit of ", Shape::max_rank, " axes");
  Dims dims(rank, unknown);
  for (std::int64_t i = 0; lengths.entries && i < rank; ++i) {
    const Entry& entry = (*lengths.entries)[i];
    if (entry.is_known && entry.value < unknown) fail("a shape cannot have the length ", entry.value);
    dims[i] = entry.value;
  }
  return dims;
}

Tensor reshape(const Tensor& x, const Tensor& lengths) {
  Dims shape = dims_in(lengths);
  Tensor given = as_list(lengths);
  // A constant spares the graph its arithmetic on shapes.
  if (std::ranges::count_if(shape, [](std::int64_t length) { return length <= 0; }) == 1 && count_of(shape) < 0) {
    Dims constant = shape;
    *std::ranges::min_element(constant) = unknown;
    given = x.graph->integers(constant);
  }
  if (std::ranges::count(shape, unknown) == 1) *std::ranges::find(shape, unknown) = remaining(x.shape, shape);
  if (count_of(shape) >= 0 && count_of(x.shape) >= 0 && count_of(shape) != count_of(x.shape)) {
    fail("a tensor of ", to_text(x.shape), " cannot take the shape ", to_text(shape));
  }
  if (shape == x.shape && std::ranges::count(shape, unknown) == 0) return x;
  return x.graph->emit("Reshape", {x, given}, x.type, shape, Attributes().integer("allowzero", 1), x.entries);
}

Tensor reshape(const Tensor& x, const Dims& lengths) { return reshape(x, x.graph->integers(lengths)); }

Tensor unsqueeze(const Tensor& x, std::int64_t axis) {
  Dims shape = x.shape;
  shape.insert(shape.begin() + x.axis(axis, 1), 1);
  return x.graph->emit("Unsqueeze", {x, x.graph->integers({x.axis(axis, 1)})}, x.type, shape, {}, x.entries);
}

Tensor squeeze(const Tensor& x, std::int64_t axis) {
  Dims shape = x.shape;
  x.graph->same(shape[x.axis(axis)], 1);
  shape.erase(shape.begin() + x.axis(axis));
  return x.graph->emit("Squeeze", {x, x.graph->integers({x.axis(axis)})}, x.type, shape, {}, x.entries);
}

Tensor transpose(const Tensor& x, const Dims& given) {
  Dims order;
  Dims shape;
  for (const std::int64_t axis : given) shape.push_back(x.shape[order.emplace_back(x.axis(axis))]);
  if (order.size() != x.shape.size() || std::set(order.begin(), order.end()).size() != order.size()) {
    fail(to_text(given), " is no order of the axes of ", to_text(x.shape));
  }
  if (std::ranges::is_sorted(order)) return x;
  return x.graph->emit("Transpose", {x}, x.type, shape, Attributes().integers("perm", order));
}

Tensor move_axis(const Tensor& x, std::int64_t from, std::int64_t to) {
  Dims order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transpose(x, order);
}

Tensor expand(const Tensor& x, const Tensor& lengths) {
  const Dims shape = broadcast(x.shape, dims_in(lengths));
  std::optional<Entries> entries;
  const std::int64_t count = count_of(shape);
  if (x.entries && x.entries->size() == 1 && count >= 0 && count <= limits::known_integers) {
    entries.emplace(count, x.entries->at(0));
  }
  return x.graph->emit("Expand", {x, as_list(lengths)}, x.type, shape, {}, entries);
}

Tensor zeros_like(const Tensor& x) { return expand(like(x, 0), shape_of(x)); }

Tensor concat(const Tensors& parts, std::int64_t given) {
  if (parts.empty()) fail("there is nothing to join");
  const std::int64_t axis = parts[0].axis(given);
  if (parts.size() == 1) return parts[0];
  Dims shape = parts[0].shape;
  shape[axis] = 0;
  std::optional<Entries> entries = Entries();
  for (const Tensor& part : parts) {
    if (part.rank() != parts[0].rank() || part.type != parts[0].type) {
      fail("what is joined must have one rank and one type");
    }
    for (std::int64_t i = 0; i < part.rank(); ++i) {
      const std::int64_t sum = shape[i] < 0 || part.shape[i] < 0 ? unknown : shape[i] + part.shape[i];
      shape[i] = i == axis ? sum : part.graph->same(shape[i], part.shape[i]);
    }
    if (part.rank() != 1 || shape[0] < 0 || shape[0] > limits::known_integers) entries.reset();
    if (entries && part.entries) entries->insert(entries->end(), part.entries->begin(), part.entries->end());
    if (entries) entries->resize(shape[0]);
  }
  return parts[0].graph->emit("Concat", parts, parts[0].type, shape, Attributes().integer("axis", axis), entries);
}

Tensor stack(Tensors parts, std::int64_t axis) {
  for (Tensor& part : parts) part = unsqueeze(part, axis);
  return concat(parts, axis);
}

Tensor slice(const Tensor& x, std::int64_t given, std::int64_t start, std::int64_t end, std::int64_t step) {
  const std::int64_t axis = x.axis(given);
  if (step == 0 || !std::in_range<std::int32_t>(step)) fail("a slice cannot have the step ", step);
  const bool is_whole =
      step == 1 ? start == 0 && end == INT64_MAX : step == -1 && start == INT64_MAX && end == INT64_MIN;
  if (is_whole && step == 1) return x;
  Dims shape = x.shape;
  std::optional<Entries> entries;
  if (const std::int64_t length = x.shape[axis]; length >= 0) {
    const auto place = [&](std::int64_t i) {
      return std::clamp<std::int64_t>(i < 0 ? i + length : i, step > 0 ? 0 : -1, step > 0 ? length : length - 1);
    };
    start = place(start), end = place(end);
    shape[axis] = std::max<std::int64_t>((end - start + step + (step > 0 ? -1 : 1)) / step, 0);
    if (x.entries) entries.emplace();
    for (std::int64_t i = 0; entries && i < shape[axis]; ++i) entries->push_back((*x.entries)[start + (i * step)]);
    if (shape[axis] == length && step == 1) return x;
    if (shape[axis] == 0) start = end = 0, step = 1;
    if (end < 0) end = INT64_MIN;
  } else if (!is_whole) {
    shape[axis] = unknown;
  }
  Emitter& graph = *x.graph;
  return graph.emit("Slice",
                    {x, graph.integers({start}), graph.integers({end}), graph.integers({axis}), graph.integers({step})},
                    x.type, shape, {}, entries);
}

Tensor slice(const Tensor& x, std::int64_t axis, const Tensor& start, const Tensor& end, std::int64_t step) {
  if (start.is_known() && end.is_known()) return slice(x, axis, start.integer("a start"), end.integer("an end"), step);
  Dims shape = x.shape;
  shape[x.axis(axis)] = unknown;
  return x.graph->emit("Slice",
                       {x, as_list(start), as_list(end), x.graph->integers({x.axis(axis)}), x.graph->integers({step})},
                       x.type, shape);
}

Tensor gather(const Tensor& x, const Tensor& indices, std::int64_t given) {
  const std::int64_t axis = x.axis(given);
  Dims shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  std::optional<Entries> entries;
  if (x.entries && indices.is_known()) {
    entries.emplace();
    for (const std::int64_t i : indices.integers({})) {
      if (i < -x.shape[0] || i >= x.shape[0]) fail("the index ", i, " is out of range");
      entries->push_back((*x.entries)[i < 0 ? i + x.shape[0] : i]);
    }
  }
  return x.graph->emit("Gather", {x, indices}, x.type, shape, Attributes().integer("axis", axis), entries);
}

Tensor at(const Tensor& x, std::int64_t axis, std::int64_t index) {
  return gather(x, x.graph->integers({index}, int64, Dims()), axis);
}

Tensor refusing_negatives(const Tensor& indices) {
  const Tensor wide = cast(indices, int64);
  return where(binary("Less", wide, like(wide, 0)), like(wide, INT32_MAX), wide);
}

Tensor positions(const Tensor& count) {
  if (count.is_known() && count.integer({}) <= limits::known_integers) {
    Dims values(std::max<std::int64_t>(count.integer({}), 0));
    std::iota(values.begin(), values.end(), 0);
    return count.graph->integers(values);
  }
  const Tensor wide = cast(reshape(count, Dims()), int64);
  return count.graph->emit("Range", {like(wide, 0), wide, like(wide, 1)}, int64, dims_in(wide));
}

Tensor pad(const Tensor& x, const Dims& widths, const Tensor& value, std::string_view mode) {
  if (std::ssize(widths) != 2 * x.rank()) fail("each axis needs two widths of padding");
  Dims shape = x.shape;
  Dims pads(widths.size());
  for (std::int64_t i = 0; i < std::ssize(widths); ++i) {
    if (widths[i] < 0 || widths[i] > INT32_MAX) fail("the padding cannot be ", widths[i]);
    pads[(i % 2 * x.rank()) + (i / 2)] = widths[i];
    if (widths[i] != 0) shape[i / 2] = shape[i / 2] < 0 ? unknown : shape[i / 2] + widths[i];
  }
  Tensors inputs = {x, x.graph->integers(pads)};
  if (value) inputs.push_back(reshape(value, Dims()));
  return x.graph->emit("Pad", inputs, x.type, shape, Attributes().string("mode", mode));
}

}  // namespace inloop::formats::graph
