// TensorFlow's operators that pick elements.
#include <algorithm>

#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::tensorflow {
namespace {

using namespace graph;
using enum ElementType;

/// One of the things between the commas of `x[1:, None, ..., 0]`, with the ellipsis written out.
struct Subscript {
  enum class Kind : std::uint8_t { range, index, new_axis };
  Kind kind = Kind::range;
  Tensor start;
  Tensor end;
  std::int64_t step = 1;
};

std::vector<Subscript> subscripts_of(Operation& node, std::int64_t rank) {
  const Dims steps = node[3].integers("the strides");
  if (steps.size() > 31) fail("a slice has too many subscripts");
  const auto has = [&](const char* mask, std::size_t i) { return ((node.integer(mask, 0) >> i) & 1) != 0; };
  for (const char* mask : {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
    has(mask, 0);
  }
  const auto bound = [&](std::int64_t value) { return node.graph.integers({value}, int64, Dims()); };
  std::vector<Subscript> all;
  std::optional<std::size_t> ellipsis;
  for (std::int64_t i = 0; i < std::ssize(steps); ++i) {
    if (has("ellipsis_mask", i)) {
      ellipsis = all.size();
    } else if (has("new_axis_mask", i)) {
      all.push_back({Subscript::Kind::new_axis});
    } else if (--rank, has("shrink_axis_mask", i)) {
      all.push_back({Subscript::Kind::index, at(node[1], 0, i)});
    } else {
      all.push_back({.start = has("begin_mask", i) ? bound(steps[i] > 0 ? 0 : INT64_MAX) : at(node[1], 0, i),
                     .end = has("end_mask", i) ? bound(steps[i] > 0 ? INT64_MAX : INT64_MIN) : at(node[2], 0, i),
                     .step = steps[i]});
    }
  }
  if (rank < 0) fail("a slice has more subscripts than its tensor has axes");
  all.insert(all.begin() + static_cast<std::ptrdiff_t>(ellipsis.value_or(all.size())), rank,
             {.start = bound(0), .end = bound(INT64_MAX)});
  return all;
}

Results strided_slice(Operation& node) {
  Tensor x = node[0];
  std::int64_t axis = 0;
  for (const Subscript& each : subscripts_of(node, x.rank())) {
    x = each.kind == Subscript::Kind::index      ? gather(x, each.start, axis)
        : each.kind == Subscript::Kind::new_axis ? unsqueeze(x, axis++)
                                                 : slice(x, axis++, each.start, each.end, each.step);
  }
  return x;
}

/// Puts a slice back in its place, among zeros.
Results unslice(Operation& node) {
  const Dims shape = node[0].integers("the shape");
  if (count_of(shape) < 0) fail("the shape cannot be ", to_text(shape));
  Tensor x = node[4];
  Dims widths;
  for (const Subscript& each : subscripts_of(node, std::ssize(shape))) {
    const auto axis = std::ssize(widths) / 2;
    if (each.kind != Subscript::Kind::range) {
      x = each.kind == Subscript::Kind::index ? unsqueeze(x, axis) : squeeze(x, axis);
    }
    if (each.kind == Subscript::Kind::new_axis) continue;
    if (each.step != 1) fail("a stride other than 1 is not supported");
    const std::int64_t start = each.start.integer("the start");
    widths.push_back(std::clamp<std::int64_t>(start < 0 ? start + shape[axis] : start, 0, shape[axis]));
    widths.push_back(shape[axis] - widths.back() - x.length(axis, "the length of the slice"));
  }
  return pad(x, widths);
}

Results plain_slice(Operation& node) {
  Tensor x = node[0];
  for (std::int64_t i = 0; i < x.rank(); ++i) {
    const Tensor start = cast(at(node[1], 0, i), int64);
    const Tensor size = cast(at(node[2], 0, i), int64);
    const Tensor last = node.graph.integers({INT64_MAX}, int64, Dims());
    x = slice(x, i, start, where(binary("Less", size, like(size, 0)), last, start + size));
    if (size.is_known() && size.integer({}) >= 0) x.shape[i] = node.graph.same(x.shape[i], size.integer({}));
  }
  return x;
}

Tensor gather_at_coordinates(const Tensor& x, const Tensor& indices, std::int64_t batch_axes) {
  const std::int64_t depth = batch_axes + indices.length(-1, "the length of a coordinate");
  if (depth > x.rank()) fail("a coordinate is longer than its tensor has axes");
  Dims shape(indices.shape.begin(), indices.shape.end() - 1);
  shape.insert(shape.end(), x.shape.begin() + depth, x.shape.end());
  return x.graph->emit("GatherND", {x, refusing_negatives(indices)}, x.type, shape,
                       Attributes().integer("batch_dims", batch_axes));
}

Results gathered(Operation& node) {
  const Tensor& indices = node[1];
  std::int64_t batch_axes = node.integer("batch_dims", 0);
  if (batch_axes < 0) batch_axes += indices.rank();
  const std::int64_t axis = node[0].axis(node.inputs.size() > 2 ? node[2].integer("the axis") : batch_axes);
  if (batch_axes < 0 || batch_axes > std::min(axis, indices.rank())) fail("batch_dims cannot be ", batch_axes);
  if (batch_axes == 0) return gather(node[0], refusing_negatives(indices), axis);
  Tensor result = gather_at_coordinates(move_axis(node[0], axis, batch_axes), unsqueeze(indices, -1), batch_axes);
  for (std::int64_t i = 0; i < axis - batch_axes; ++i) result = move_axis(result, indices.rank() + i, batch_axes + i);
  return result;
}

/// An index out of range, also a negative one, matches no class.
Results one_hot(Operation& node) {
  const Tensor hits = binary("Equal", unsqueeze(cast(node[0], int64), -1), positions(node[1]));
  return move_axis(where(hits, node[2], node[3]), -1, node.integer("axis", -1));
}

Results reversed(Operation& node) {
  Tensor x = node[0];
  for (const std::int64_t axis : node[1].integers("the axes")) x = reverse(x, axis);
  return x;
}

Results reverse_sequences(Operation& node) {
  const std::int64_t batch = node[0].axis(node.integer("batch_dim", 0));
  const std::int64_t time = node[0].axis(node.integer("seq_dim"));
  const std::int64_t moved = time < batch ? time + 1 : time;
  const Tensor x = move_axis(move_axis(node[0], batch, 0), moved, 1);
  const Tensor lengths = unsqueeze(cast(node[1], int64), -1);
  const Tensor times = positions(at(shape_of(x), 0, 1));
  const Tensor from = where(binary("Less", times, lengths), lengths - like(lengths, 1) - times, times);
  return move_axis(move_axis(gather_at_coordinates(x, unsqueeze(from, -1), 1), 1, moved), 0, batch);
}

Results top_k(Operation& node) {
  const Tensor& x = node[0];
  node.flag("sorted");
  Dims shape = x.shape;
  shape[x.axis(-1)] = dims_in(node[1]).at(0);
  const Tensors best = node.graph.emit_many("TopK", {x, cast(reshape(node[1], Dims{1}), int64)},
                                            {{.type = x.type, .shape = shape}, {.type = int64, .shape = shape}});
  return Tensors{best[0], cast(best[1], node.type("index_type", int32))};
}

/// As a binary search has it, also for NaN: before all in a lower bound, and after all in an upper one.
Results search_sorted(Operation& node) {
  const Tensor sorted = unsqueeze(node[0], 1);
  const Tensor values = unsqueeze(node[1], -1);
  const Tensor is_past =
      node.op == "UpperBound" ? unary("Not", binary("Less", values, sorted)) : binary("Less", sorted, values);
  return cast(reduce("Sum", cast(is_past, int32), {-1}, false), node.type("out_type", int32));
}

Results coordinates_of_true(Operation& node) {
  return transpose(node.graph.emit("NonZero", {node[0]}, int64, {node[0].rank(), unknown}), {1, 0});
}

/// A negative width keeps that whole triangle.
Results band(Operation& node) {
  const Tensor& x = node[0];
  const auto places = [&](std::int64_t axis) { return positions(at(shape_of(x), 0, x.axis(axis))); };
  const Tensor above = places(-1) - unsqueeze(places(-2), -1);
  const auto width = [&](std::size_t i) {
    const std::int64_t given = node[i].integer("the width of a band");
    return node.graph.integers({given < 0 ? INT64_MAX : given}, int64, Dims());
  };
  const Tensor is_within =
      binary("And", binary("LessOrEqual", unary("Neg", above), width(1)), binary("LessOrEqual", above, width(2)));
  return where(is_within, x, like(x, 0));
}

const Operators operators = {
    {"StridedSlice", strided_slice},
    {"StridedSliceGrad", unslice},
    {"Slice", plain_slice},
    {"Gather GatherV2 ResourceGather", gathered},
    {"GatherNd",
     [](Operation& n) -> Results {
       if (const auto policy = n.string("bad_indices_policy", ""); policy == "IGNORE") {
         fail("bad_indices_policy is not supported");
       }
       return gather_at_coordinates(n[0], n[1], 0);
     }},
    {"MatrixBandPart", band},
    {"OneHot", one_hot},
    {"ReverseV2", reversed},
    {"ReverseSequence", reverse_sequences},
    {"TopKV2", top_k},
    {"UpperBound LowerBound", search_sorted},
    {"Where", coordinates_of_true},
};

}  // namespace
}  // namespace inloop::formats::tensorflow
