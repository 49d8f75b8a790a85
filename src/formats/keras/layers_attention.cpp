// Keras's attention. Its releases differ only for a query that may attend to nothing: a mean of all values, or zeros.
#include <cmath>

#include "formats/keras/call.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

/// Which keys each query may attend to, as [batch, queries, keys], where any of those may be 1. False if all.
class Allowed {
 public:
  void narrow(const Tensor& more) {
    const Tensor kept = cast(more, ElementType::boolean);
    mask_ = mask_ ? binary("And", mask_, kept) : kept;
  }
  void narrow(const Tensor& steps, std::int64_t new_axis) {
    if (steps) narrow(unsqueeze(steps, new_axis));
  }
  void make_causal(const Tensor& query, const Tensor& key) {
    const auto places = [](const Tensor& x) { return positions(at(shape_of(x), 0, 1)); };
    narrow(unsqueeze(binary("LessOrEqual", places(key), unsqueeze(places(query), -1)), 0));
  }

  /// `scores` may have the heads after the batch.
  Tensor shares(const Tensor& scores, const std::function<bool()>& gives_zeros) const {
    if (!mask_) return softmax(scores, -1);
    Tensor kept = mask_;
    while (kept.rank() < scores.rank()) kept = unsqueeze(kept, -3);
    const Tensor all = softmax(where(kept, scores, like(scores, -1e9)), -1);
    return gives_zeros() ? where(kept, all, like(all, 0)) : all;
  }

 private:
  Tensor mask_;
};

Tensor sequence(const Signal& signal) {
  if (signal.x.rank() != 3) fail("only sequences of vectors are supported, and it has ", to_text(signal.x.shape));
  return signal.x;
}

Outputs attention(Call& call) {
  const Signals inputs = call.inputs();
  if (inputs.size() < 2 || inputs.size() > 3) fail("it takes a query, values and perhaps keys");
  const Tensor query = sequence(inputs[0]);
  const Tensor key = sequence(inputs.back());
  const bool is_additive = call.layer.kind == "AdditiveAttention";
  const std::string mode = is_additive ? "" : call.string("score_mode", "dot");
  const Tensor scale = call.flag("use_scale", is_additive)
                           ? call.weight("scale", is_additive ? Dims{key.shape[2]} : Dims())
                           : like(query, 1);
  const Tensor sums = unsqueeze(query, 2) + unsqueeze(key, 1);
  if (!is_additive && mode != "dot" && mode != "concat") fail("the score_mode ", quote(mode), " is not supported");
  const Tensor scores = is_additive     ? reduce("Sum", scale * unary("Tanh", sums), {-1}, false)
                        : mode == "dot" ? matmul(query, move_axis(key, -1, -2)) * scale
                                        : call.weight("concat_score_weight", {}) *
                                              reduce("Sum", unary("Tanh", scale * sums), {-1}, false);
  Allowed allowed;
  allowed.narrow(inputs[1].sure_mask(), 1);
  if (const bool is_causal = call.flag("causal"); call.flag_argument("use_causal_mask") || is_causal) {
    allowed.make_causal(query, key);
  }
  const Tensor shares = allowed.shares(scores, [&] { return call.version.is_since(15); });
  Tensor y = matmul(shares, sequence(inputs[1]));
  if (inputs[0].sure_mask()) y = where(unsqueeze(inputs[0].mask, -1), y, like(y, 0));
  Signals results = {inputs[0].with(y)};
  if (call.flag_argument("return_attention_scores")) results.push_back({shares});
  return results;
}

/// One of the query, the values and the keys, with the mask that is given or comes with it.
Signal operand(Call& call, std::size_t position, const std::string& name, const Signal* otherwise = nullptr) {
  const Signals given = call.argument(position, name).signals;
  if (given.size() != 1 && !(given.empty() && otherwise)) fail("its ", name, " must be one tensor");
  Signal signal = given.empty() ? Signal{otherwise->x} : call.typed(given[0]);
  sequence(signal);
  // Since Keras 3.8 the query has only the mask that comes with it.
  const Signals mask = call.argument(SIZE_MAX, name + "_mask").signals;
  if (!mask.empty() && (position != 0 || !call.version.is_since(8))) return {signal.x, mask[0].x};
  // Before 2.10 it saw no masks but the one that it was given.
  return call.version.major < 3 && call.version.minor < 10 ? Signal{signal.x} : signal;
}

Outputs multi_head(Call& call) {
  const Signal query = operand(call, 0, "query");
  const Signal value = operand(call, 1, "value");
  const Signal key = operand(call, 2, "key", &value);
  for (const char* const known : {"query_shape", "key_shape", "value_shape"}) call.setting(known);
  if (call.integers("attention_axes", 0, 1) != Dims{1}) fail("only attention along the axis 1 is supported");
  const std::int64_t heads = call.integer("num_heads");
  const std::int64_t depth = call.integer("key_dim");
  const bool has_bias = call.flag("use_bias", true);
  // As [batch, heads, steps, size].
  const auto projected = [&](const Tensor& x, const char* part, std::int64_t size) {
    const Tensor kernel = call.weight("kernel", {x.shape[2], heads, size}, part);
    Tensor y = matmul(x, reshape(kernel, Dims{x.shape[2], heads * size}));
    if (has_bias) y = y + reshape(call.weight("bias", {heads, size}, part), Dims{heads * size});
    return move_axis(reshape(y, concat({slice(shape_of(x), 0, 0, 2), call.graph.integers({heads, size})}, 0)), 2, 1);
  };
  const Tensor queries =
      projected(query.x, "query_dense", depth) * like(query.x, 1 / std::sqrt(static_cast<double>(depth)));
  const Tensor keys = projected(key.x, "key_dense", depth);
  const Tensor values = projected(value.x, "value_dense", call.integer("value_dim", depth));

  Allowed allowed;
  allowed.narrow(query.sure_mask(), 2);
  allowed.narrow(value.sure_mask(), 1);
  allowed.narrow(key.sure_mask(), 1);
  if (call.flag_argument("use_causal_mask")) allowed.make_causal(query.x, key.x);
  for (const Signal& given : call.argument(3, "attention_mask").signals) {
    if (given.x.rank() != 3) fail("its attention_mask must have three axes");
    allowed.narrow(given.x);
  }
  const bool gives_shares = call.flag_argument("return_attention_scores");
  const Tensor shares = allowed.shares(matmul(queries, move_axis(keys, -1, -2)), [&] {
    return (gives_shares || call.real("dropout", 0) > 0) && call.version.is_since(10);
  });

  const std::int64_t width = heads * values.shape[3];
  const std::int64_t size = call.integer("output_shape", query.x.shape[2]);
  const Tensor joined = reshape(move_axis(matmul(shares, values), 1, 2),
                                concat({slice(shape_of(query.x), 0, 0, 2), call.graph.integers({width})}, 0));
  Tensor y =
      matmul(joined, reshape(call.weight("kernel", {heads, values.shape[3], size}, "output_dense"), Dims{width, size}));
  if (has_bias) y = y + call.weight("bias", {size}, "output_dense");
  Signals results = {query.with(y)};
  if (gives_shares) results.push_back({shares});
  return results;
}

const Layers layers = {{"Attention AdditiveAttention", attention}, {"MultiHeadAttention", multi_head}};

}  // namespace
}  // namespace inloop::formats::keras
