// Attention.
#include <cmath>

#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

/// As [batch, heads, sequence, size].
Tensor by_head(NodeReader& node, std::size_t input, const char* attribute) {
  const Tensor& x = node.floating(input);
  const std::int64_t heads = node.integer(attribute, 0);
  if (x.rank() == 4 && node[0].rank() == 4) return x;
  if (x.rank() != 3 || node[0].rank() != 3 || heads < 1) {
    throw ShapeError(text("expected 4 axes, or 3 and a number of heads, got ", x));
  }
  node.graph().require(equal(x.shape[2] % heads, 0), "a size of {} does not make {} heads", {{x.shape[2]}, {heads}});
  return transpose(reshape(x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads}), {0, 2, 1, 3});
}

/// Repeats each head for the query heads that share it.
Tensor for_each_query_head(const Tensor& x, const Dim& heads) {
  return reshape(insert_axis(x, 2, heads / x.shape[1]), {x.shape[0], heads, x.shape[2], x.shape[3]});
}

/// Which keys each query may see, by their positions; false if it sees all. `past` keys came before this call's.
Tensor visible_keys(NodeReader& node, const Dims& shape, const Dim& past) {
  Graph& graph = node.graph();
  const Tensor key = iota(graph, shape[3]);
  Tensor visible;
  const auto limit = [&](const Tensor& holds) { visible = visible ? apply(Op::bit_and, visible, holds) : holds; };
  Tensor first_query = tensor_of(graph, past);
  if (const Tensor given = node.optional(6)) {
    const Tensor lengths = reshape(given, {shape[0], 1, 1, 1});
    limit(apply(Op::less, key, lengths));
    if (!node.optional(4)) first_query = lengths - tensor_of(graph, shape[2]);
  }
  const Tensor query = insert_axis(iota(graph, shape[2]), 1) + first_query;
  const std::int64_t left = node.integer("left_window_size", -1);
  const std::int64_t right = node.integer("right_window_size", -1);
  if (left < -1 || right < -1) fail("a window size is below -1");
  if (left >= 0) limit(apply(Op::less_equal, query - key, tensor_of(graph, left)));
  if (right >= 0) limit(apply(Op::less_equal, key - query, tensor_of(graph, right)));
  if (node.flag("is_causal")) limit(apply(Op::less_equal, key, query));
  return visible;
}

/// What is added to scores of this shape, with minus infinity for a masked key; false if nothing is.
Tensor bias_for(NodeReader& node, const Tensor& scores, const Dim& past) {
  const Dims& shape = scores.shape;
  const Tensor zero = scalar_like(scores, 0);
  Tensor bias;
  if (node.optional(3)) {
    const Tensor& mask = node.with_axes(3, 1);
    // Since opset 24, keys beyond the mask's end are masked.
    Dims after(mask.rank());
    if (node.opset() >= 24) after.back() = max(shape[3] - mask.shape.back(), 0);
    bias = pad(mask.type() == ElementType::boolean ? where(mask, zero, -INFINITY) : mask, Dims(mask.rank()), after,
               scalar_like(scores, -INFINITY));
  }
  if (const Tensor visible = visible_keys(node, shape, past)) {
    const Tensor term = where(visible, zero, -INFINITY);
    bias = bias ? bias + term : term;
  }
  return bias ? broadcast_to(bias, shape) : bias;
}

/// For each query, whether every key is masked.
Tensor sees_nothing(const Tensor& bias) {
  Tensor rows = without_repeats(bias);
  rows.shape.back() = bias.shape.back();
  return apply(Op::equal, reduce(rows, {3}, Reduction::max), -INFINITY);
}

Results attention(NodeReader& node) {
  const Tensor query = by_head(node, 0, "q_num_heads");
  Tensor key = by_head(node, 1, "kv_num_heads");
  Tensor value = by_head(node, 2, "kv_num_heads");
  const Dim fresh = key.shape[2];
  if (node.optional(4)) key = concat({node.with_axes(4, 4), key}, 2);
  if (node.optional(5)) value = concat({node.with_axes(5, 4), value}, 2);
  const std::int64_t precision = node.integer("softmax_precision", 1);
  if (precision != 1 && precision != 11) fail("this softmax_precision is not supported");

  const float given_scale = node.real("scale", 0);
  const Tensor scale = given_scale != 0
                           ? scalar_like(query, given_scale)
                           : 1 / apply(Op::sqrt, cast(tensor_of(node.graph(), query.shape[3]), query.type()));
  const Dim& heads = query.shape[1];
  Tensors stages = {matmul(query * scale, transpose(for_each_query_head(key, heads), {0, 1, 3, 2}))};
  // The cap comes before the mask, or it would turn a masked key's minus infinity into a weight.
  const float cap = node.real("softcap", 0);
  stages.push_back(cap > 0 ? apply(Op::tanh, stages.back() / cap) * cap : stages.back());
  const Tensor bias = bias_for(node, stages.back(), key.shape[2] - fresh);
  stages.push_back(bias ? stages.back() + bias : stages.back());
  const Tensor weights =
      cast(softmax(precision == 11 ? cast(stages.back(), ElementType::float64) : stages.back()), query.type());
  Tensor result = matmul(weights, for_each_query_head(value, heads));
  stages.push_back(weights);
  if (bias) {
    // A query that sees no key gives zeros. The result is smaller than the weights, so it is cleared on its own.
    const Tensor blind = sees_nothing(bias);
    result = where(blind, 0, result);
    stages.back() = where(blind, 0, weights);
  }
  if (node[0].rank() == 3) {
    result = reshape(transpose(result, {0, 2, 1, 3}), {result.shape[0], result.shape[2], heads * result.shape[3]});
  }
  return Tensors{result, key, value, stages[resolve_axis(node.integer("qk_matmul_output_mode", 0), stages.size())]};
}

const Operators operators = {{"Attention", attention}};

}  // namespace
}  // namespace inloop::native
