// Operators that read a shape, or give the same elements another.
#include <algorithm>

#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"
#include "native/ops/axes.hpp"

namespace inloop::native {
namespace {

Results shape(NodeReader& node) {
  const Dims& lengths = node[0].shape;
  const auto rank = std::ssize(lengths);
  const auto position = [&](const char* name, std::int64_t otherwise) {
    const std::int64_t given = node.integer(name, otherwise);
    return static_cast<std::size_t>(std::clamp<std::int64_t>(given < 0 ? given + rank : given, 0, rank));
  };
  const Dims chosen = part(lengths, position("start", 0), position("end", rank));
  return tensor_of(node.graph(), chosen, {std::ssize(chosen)});
}

/// Whether the last two axes stay as they are, as where attention's heads are merged into its batch.
bool keeps_matrices(const Dims& shape, const Dims& input) {
  return shape.size() >= 2 && input.size() >= 2 && std::equal(shape.end() - 2, shape.end(), input.end() - 2);
}

/// What the length on `axis` becomes, if the input has that axis. A 0 stands for the input's length there, but
/// exporters write an input's own lengths, moved to other axes, and do not mean an empty one to be replaced. A length
/// that is left as it is stays recognisable, which saves copies and lets attention be fused.
Dim without_zero(Graph& graph, const Dims& shape, std::size_t axis, const Dims& input, bool infers) {
  const Dim& length = shape[axis];
  if (exact_quotient(input[axis], length.known() ? length : Dim(1, length.term))) return length;
  const Dim is_zero = equal(length, 0);
  const bool is_own = !length.known() && length.low() >= 0 && exact_quotient(product(input), Dim(1, length.term));
  bool stays_empty = false;  // Another axis is 0 whenever this one is.
  Dim others_filled = 1;
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other == axis) continue;
    stays_empty |= other < input.size() && shape[other].term == length.term && input[other].term == length.term;
    if (shape[other].low() <= 0) others_filled = both(others_filled, negate(equal(shape[other], 0)));
  }
  // The specification infers no length beside an empty axis, so it gives an empty event no result to differ from.
  if (is_own && stays_empty && std::ranges::count(shape, Dim(-1)) == 1) return length;
  const Dim copied = select(is_zero, input[axis], length);
  if (length.known() || infers) return copied;
  // Replacing the 0 would give an empty input a result with elements, unless that is empty along another axis.
  const Dim is_unchanged = either(negate(is_zero), equal(input[axis], 0));
  // With `stays_empty` that is so for every empty event, but in attention those have been refused before this.
  const bool is_rare = is_own && (!stays_empty || (input[axis] != 1 && keeps_matrices(shape, input)));
  if (others_filled != 1 && !(is_rare && graph.assume(either(is_unchanged, others_filled), length))) return copied;
  graph.require(is_unchanged, "cannot reshape [{}] to [{}]", {input, shape});
  return length;
}

/// Replaces each 0 by the input's length on that axis.
void copy_zeros(Graph& graph, Dims& shape, const Dims& input) {
  const bool infers = std::ranges::any_of(shape, [](const Dim& length) { return length.low() < 0; });
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis < input.size()) {
      shape[axis] = without_zero(graph, shape, axis, input, infers);
    } else {
      graph.require(negate(equal(shape[axis], 0)), "the shape [{}] copies an axis that [{}] does not have",
                    {shape, input});
    }
  }
}

Results reshape_node(NodeReader& node) {
  Graph& graph = node.graph();
  const Tensor& x = node[0];
  Dims shape = dims_of(node[1]);
  check_rank(shape);
  const Dims given = shape;
  // With one row this changes nothing, and whether it is right for more is proved afterwards.
  if (graph.rows && !shape.empty() && shape[0] == 1 && x.rank() > 0 && x.shape[0] == *graph.rows) shape[0] = x.shape[0];
  if (!node.flag("allowzero")) copy_zeros(graph, shape, x.shape);
  Dim others = 1;
  Dim inferred = 0;
  for (const Dim& length : shape) {
    others = others * select(equal(length, -1), 1, length);
    inferred = inferred + equal(length, -1);
  }
  const std::optional<Dim> exact = exact_quotient(x.size(), others);
  graph.require(both(at_most(inferred, 1), exact ? 1 : either(equal(inferred, 0), negate(equal(others, 0)))),
                "cannot reshape [{}] to [{}]", {x.shape, given});
  for (Dim& length : shape) length = select(equal(length, -1), x.size() / others, length);
  const bool plainly_valid = x.size() != 0 && product(shape) == x.size() &&
                             std::ranges::all_of(shape, [](const Dim& length) { return length.low() >= 0; });
  return reshape(x, plainly_valid ? shape : graph.require_shape(shape));
}

Results flatten(NodeReader& node) {
  const Tensor& x = node[0];
  const std::size_t axis = node.integer("axis", 1) == std::ssize(x.shape) ? x.rank() : node.axis(x.rank(), 1);
  if (axis == 0 && x.rank() > 0 && x.shape[0] == node.graph().rows) {
    return reshape(x, {x.shape[0], product(part(x.shape, 1))});
  }
  return reshape(x, {product(part(x.shape, 0, axis)), product(part(x.shape, axis))});
}

Results squeeze(NodeReader& node) {
  Tensor x = node[0];
  Dims axes = node.list("axes", 1, 13).value_or(Dims());
  for (std::int64_t axis = 0, count = axes.empty() ? std::ssize(x.shape) : 0; axis < count; ++axis) {
    if (node.graph().squeezes_late && !x.shape[axis].known()) continue;
    if (equal(x.shape[axis], 1).value("without a list of axes, which lengths are 1") != 0) axes.emplace_back(axis);
  }
  const AxisList list(node.graph(), axes, x.rank(), true);
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    node.graph().require(either(negate(list.has(axis)), equal(x.shape[axis], 1)),
                         "cannot squeeze the axes [{}] of [{}]", {axes, x.shape});
  }
  return Tensor{x.buffer, list.removed_from(x.shape), list.removed_from(x.strides), x.offset};
}

Results unsqueeze(NodeReader& node) {
  const Tensor& x = node[0];
  const std::optional<Dims> axes = node.list("axes", 1, 13);
  if (!axes || axes->size() > limits::rank) fail("the axes are missing, or too many");
  const AxisList list(node.graph(), *axes, x.rank() + axes->size());
  return Tensor{x.buffer, list.inserted_in(x.shape), list.inserted_in(x.strides), x.offset};
}

Results transpose_node(NodeReader& node) {
  const Tensor& x = node[0];
  const std::vector<std::int64_t> given = node.integers("perm");
  Axes permutation(given.begin(), given.end());
  for (std::size_t axis = given.empty() ? x.rank() : 0; axis-- > 0;) permutation.push_back(axis);
  if (!std::ranges::is_permutation(first_axes(x.rank()), permutation)) throw ShapeError(text("perm does not suit ", x));
  return transpose(x, permutation);
}

Results expand(NodeReader& node) {
  Graph& graph = node.graph();
  return broadcast_to(node[0], broadcast_shape(graph, node[0].shape, graph.require_shape(dims_of(node[1]))));
}

Results tile(NodeReader& node) {
  Tensor x = node[0];
  const Dims repeats = node.graph().require_shape(dims_of(node[1]));
  if (repeats.size() != x.rank()) throw ShapeError(text(repeats.size(), " repeats do not suit ", x));
  Dims shape = x.shape;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    shape[axis] = shape[axis] * repeats[axis];
    if (repeats[axis] != 1) x = insert_axis(x, axis, repeats[axis]);
  }
  return reshape(x, node.graph().require_shape(shape));
}

Results dropout(NodeReader& node) {
  node.ignore({"ratio", "seed"});
  node.optional(1);
  if (const Tensor training = node.optional(2); training && uniform_value(training) != 0) {
    fail("training mode is not supported");
  }
  if (node.opset() < 12) return node[0];  // What the mask holds was left open.
  return Tensors{node[0], broadcast_to(node.graph().scalar(ElementType::boolean, 1), node[0].shape)};
}

const Operators operators = {
    {"Dropout", dropout},
    {"Expand", expand},
    {"Flatten", flatten},
    {"Identity", [](NodeReader& node) -> Results { return node.any(0); }},
    {"Reshape", reshape_node},
    {"Shape", shape},
    {"Size", [](NodeReader& node) -> Results { return tensor_of(node.graph(), node[0].size()); }},
    {"Squeeze", squeeze},
    {"Tile", tile},
    {"Transpose", transpose_node},
    {"Unsqueeze", unsqueeze},
};

}  // namespace
}  // namespace inloop::native
