// The Gather and Scatter families.
#include <algorithm>

#include "core/element.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

/// Each element of the data, averaged with the updates that land on it. Integers are rounded down.
Tensor scatter_mean(const Tensor& data, const Tensor& indices, const Tensor& updates, std::size_t axis) {
  const ElementType wide = is_floating(data.type()) ? ElementType::float64 : ElementType::int64;
  const Tensor one = data.graph().scalar(wide, 1);
  const Tensor sum = put_along(cast(data, wide), indices, cast(updates, wide), axis, Update::add);
  const Tensor count =
      put_along(broadcast_to(one, data.shape), indices, broadcast_to(one, updates.shape), axis, Update::add);
  if (is_floating(wide)) return cast(sum / count, data.type());
  return cast((sum - apply(Op::mod, sum, count)) / count, data.type());
}

/// put_along(), with the node's reduction.
Tensor scatter(NodeReader& node, const Tensor& data, const Tensor& indices, const Tensor& updates, std::size_t axis) {
  const std::string_view name = node.string("reduction", "none");
  const auto put = [&](Update update) { return put_along(data, indices, updates, axis, update); };
  if (name == "none") return put(Update::replace);
  if (name == "add") return put(Update::add);
  if (name == "mul") return put(Update::mul);
  if (name == "min") return put(Update::min);
  if (name == "max") return put(Update::max);
  if (name == "mean" && data.type() != ElementType::boolean) return scatter_mean(data, indices, updates, axis);
  fail("the reduction ", quote(name), " is not supported");
}

/// Data whose axes from `first` on, as many as an index tuple has entries, are merged into one, and the positions along
/// that.
struct Flattened {
  Tensor data;
  Tensor positions;
  /// The axes of the data after those.
  Dims rest;
};

Flattened flatten_tuples(const Tensor& data, const Tensor& tuples, std::size_t first) {
  const std::size_t last = tuples.rank() - 1;
  const auto count = static_cast<std::size_t>(tuples.shape[last].value("the length of an index tuple"));
  if (first > last || first + count > data.rank()) {
    throw ShapeError(text("indices of ", tuples, " do not suit ", data));
  }
  // PyTorch builds the tuples from one broadcast tensor for each axis, which are far smaller than they are.
  const Origin* joined = origin_of(tuples, Origin::Kind::concat);
  const bool in_pieces = joined && joined->axis == last &&
                         std::ranges::all_of(joined->args, [&](const Tensor& piece) { return piece.shape[last] == 1; });
  const auto entry = [&](std::size_t i) {
    return cast(in_pieces ? index_axis(joined->args[i], last) : index_axis(tuples, last, static_cast<std::int64_t>(i)),
                ElementType::int64);
  };
  Tensor positions = count > 0 ? entry(0) : broadcast_to(tensor_of(data.graph(), 0), part(tuples.shape, 0, last));
  // Terms that repeat along the same axes are added first, while they are small.
  Tensors sums;
  for (std::size_t i = 0; count > 1 && i < count; ++i) {
    const Tensor index = apply(Op::wrap_index, entry(i), tensor_of(data.graph(), data.shape[first + i]));
    const Dim stride = product(part(data.shape, first + i + 1, first + count));
    const Tensor term = stride == 1 ? index : index * tensor_of(data.graph(), stride);
    if (!sums.empty() && without_repeats(sums.back()).shape == without_repeats(term).shape) {
      sums.back() = sums.back() + term;
    } else {
      sums.push_back(term);
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) positions = i == 0 ? sums[i] : positions + sums[i];
  const Dims rest = part(data.shape, first + count);
  const Dims merged = concatenated(part(data.shape, 0, first), {product(part(data.shape, first, first + count))});
  return {reshape(data, concatenated(merged, rest)), positions, rest};
}

/// The positions as one axis after `batch`, repeated along the rest of the data.
Tensor spread(const Flattened& flat, const Dims& batch) {
  const Dims& shape = flat.positions.shape;
  Tensor positions = reshape(with_shape(flat.positions, concatenated(batch, part(shape, batch.size()))),
                             concatenated(batch, {product(part(shape, batch.size()))}));
  for (const Dim& length : flat.rest) positions = insert_axis(positions, positions.rank(), length);
  return positions;
}

Results gather_nd(NodeReader& node) {
  const std::int64_t batch_axes = node.integer("batch_dims", 0);
  if (batch_axes < 0) fail("batch_dims is negative");
  const Flattened flat = flatten_tuples(node[0], node.with_axes(1, 1), batch_axes);
  const Tensor result = take_along(flat.data, spread(flat, part(node[0].shape, 0, batch_axes)), batch_axes);
  return reshape(result, concatenated(flat.positions.shape, flat.rest));
}

Results scatter_nd(NodeReader& node) {
  const Flattened flat = flatten_tuples(node[0], node.with_axes(1, 1), 0);
  const Tensor positions = spread(flat, {});
  const Tensor updates = reshape(with_shape(node[2], concatenated(flat.positions.shape, flat.rest)), positions.shape);
  return reshape(scatter(node, flat.data, positions, updates, 0), node[0].shape);
}

Results scatter_elements(NodeReader& node) {
  return scatter(node, node[0], node[1], node[2], node.axis(node[0].rank(), 0));
}

Results compress(NodeReader& node) {
  const bool has_axis = node.attribute("axis", onnx::Attribute::Kind::integer) != nullptr;
  const Tensor data = has_axis ? node[0] : reshape(node[0], {node[0].size()});
  const std::size_t axis = node.axis(data.rank(), 0);
  const Tensor condition = with_shape(node[1], {node[1].size()});
  return gather(data, index_axis(non_zero(slice(condition, 0, 0, min(condition.shape[0], data.shape[axis]))), 0), axis);
}

/// A length that the sequences cannot have gives an index that is out of range.
Results reverse_sequence(NodeReader& node) {
  const std::int64_t time = node.integer("time_axis", 0);
  if ((time != 0 && time != 1) || node.integer("batch_axis", 1) != 1 - time) fail("its two axes must be 0 and 1");
  const Tensor x = move_axis(node.with_axes(0, 2), time, 1);
  const Tensor lengths = insert_axis(cast(with_shape(node[1], {x.shape[0]}), ElementType::int64), 1);
  const Tensor times = iota(node.graph(), x.shape[1]);
  const Tensor mirrored = where(apply(Op::less, times, lengths), lengths - times - tensor_of(node.graph(), 1), times);
  Tensor sources = where(apply(Op::less, lengths, 0), tensor_of(node.graph(), x.shape[1]), mirrored);
  while (sources.rank() < x.rank()) sources = insert_axis(sources, sources.rank(), x.shape[sources.rank()]);
  return move_axis(take_along(x, sources, 1), 1, time);
}

const Operators operators = {
    {"Compress", compress},
    {"Gather", [](NodeReader& node) -> Results { return gather(node[0], node[1], node.axis(node[0].rank(), 0)); }},
    {"GatherElements",
     [](NodeReader& node) -> Results { return take_along(node[0], node[1], node.axis(node[0].rank(), 0)); }},
    {"GatherND", gather_nd},
    {"NonZero", [](NodeReader& node) -> Results { return non_zero(node.with_axes(0, 1)); }},
    {"ReverseSequence", reverse_sequence},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
};

}  // namespace
}  // namespace inloop::native
