// Attention.
#include <cmath>

#include "native/lower/node.hpp"

namespace inloop::native {
namespace {

/// As [batch, heads, sequence, size].
Tensor by_head(Node& node, std::size_t input, const char* attribute) {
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

Tensor masked(Node& node, Tensor scores, const Dim& past) {
  Graph& graph = node.graph();
  const Dims shape = scores.shape;
  const auto bias = [&](const Tensor& allowed) { return where(allowed, scalar_like(scores, 0), -INFINITY); };
  const auto add = [&](const Tensor& term) { scores = scores + broadcast_to(term, shape); };
  if (node.optional(3)) {
    const Tensor& mask = node.with_axes(3, 1);
    const Tensor term = mask.type() == ElementType::boolean ? bias(mask) : mask;
    // Since opset 24, keys beyond the mask's end are masked.
    Dims after(mask.rank());
    if (node.opset() >= 24) after.back() = max(shape[3] - mask.shape.back(), 0);
    add(pad(term, Dims(mask.rank()), after, scalar_like(scores, -INFINITY)));
  }
  const Tensor key = iota(graph, shape[3]);
  if (node.flag("is_causal")) {
    add(bias(apply(Op::less_equal, key, insert_axis(iota(graph, shape[2]), 1) + tensor_of(graph, past))));
  }
  if (const Tensor lengths = node.optional(6)) {
    if (node.flag("is_causal")) fail("is_causal with nonpad_kv_seqlen is not supported");
    add(bias(apply(Op::less, key, reshape(lengths, {shape[0], 1, 1, 1}))));
  }
  return scores;
}

Results attention(Node& node) {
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
  stages.push_back(masked(node, stages.back(), key.shape[2] - fresh));
  const float cap = node.real("softcap", 0);
  stages.push_back(cap > 0 ? apply(Op::tanh, stages.back() / cap) * cap : stages.back());
  stages.push_back(
      cast(softmax(precision == 11 ? cast(stages.back(), ElementType::float64) : stages.back()), query.type()));

  Tensor result = matmul(stages.back(), for_each_query_head(value, heads));
  if (node[0].rank() == 3) {
    result = reshape(transpose(result, {0, 2, 1, 3}), {result.shape[0], result.shape[2], heads * result.shape[3]});
  }
  return Tensors{result, key, value, stages[resolve_axis(node.integer("qk_matmul_output_mode", 0), stages.size())]};
}

const Operators operators = {{"Attention", attention}};

}  // namespace
}  // namespace inloop::native
