// Attention as ONNX now specifies it, in ordinary operators. ONNX Runtime's own caps the scores after it has masked
// them, misplaces the causal mask, and averages over masked keys where a query may see none.
#include <limits>

#include "core/text.hpp"
#include "ort/corrections.hpp"

namespace inloop::ort {
namespace {

using Value = std::string;

/// Inside, a tensor is [batch, heads, positions, features], and a length is a list of one.
class Attention {
 public:
  explicit Attention(Replacement& replace) : op_(replace), query_(replace.input(0)) {}

  void write() {
    const Value q = split_heads(query_, op_.integer("q_num_heads", 0));
    const Value k = with_past(1, 4), v = with_past(2, 5);
    const Value batch = length(q, 0), heads = length(q, 1), queries = length(q, 2), keys = length(k, 2);
    // The heads that share a key and a value take turns along the positions.
    const Value turns = op_("Mul", {op_("Div", {heads, op_("Max", {length(k, 1), integer(1)})}), queries});
    const auto grouped_product = [&](const Value& a, const Value& b) {
      const Value grouped = reshape(a, {batch, length(b, 1), turns, length(a, 3)});
      return reshape(op_("MatMul", {grouped, b}), {batch, heads, queries, length(b, 3)});
    };

    Strings stages = {grouped_product(op_("Mul", {q, scale(q)}), transpose(k, {0, 1, 3, 2}))};
    stages.push_back(capped(stages.back()));
    const Value bias = bias_of(queries, keys, op_("Sub", {keys, length(op_.input(1), -2)}));
    stages.push_back(op_("Add", {stages.back(), bias}));
    const Value sees_none = op_("Equal", {op_("ReduceMax", {bias, integer(-1)}), minus_infinity()});
    stages.push_back(op_("Where", {sees_none, real(0), softmax(stages.back())}));

    const std::int64_t mode = op_.integer("qk_matmul_output_mode", 0);
    if (mode < 0 || mode >= std::ssize(stages)) fail("Attention has no qk_matmul_output_mode ", mode);
    const Strings results = {join_heads(grouped_product(stages.back(), v)), k, v, stages[mode]};
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!op_.output(i).empty()) op_.add("Identity", {results[i]}, {op_.output(i)}, {});
    }
  }

 private:
  Value integers(const std::vector<std::int64_t>& values) {
    return op_("Constant", {}, Attributes().integers("value_ints", values));
  }
  Value integer(std::int64_t value) { return integers({value}); }
  Value like(float value, const Value& other) {
    return op_("CastLike", {op_("Constant", {}, Attributes().real("value_float", value)), other});
  }
  Value real(float value) { return like(value, query_); }
  Value minus_infinity() { return real(-std::numeric_limits<float>::infinity()); }
  Value length(const Value& x, std::int64_t axis) { return op_("Gather", {op_("Shape", {x}), integer(axis)}); }
  Value joined(const Strings& parts, std::int64_t axis = 0) {
    return op_("Concat", parts, Attributes().integer("axis", axis));
  }
  Value reshape(const Value& x, const Strings& lengths) {
    return op_("Reshape", {x, joined(lengths)}, Attributes().integer("allowzero", 1));
  }
  Value transpose(const Value& x, const std::vector<std::int64_t>& order) {
    return op_("Transpose", {x}, Attributes().integers("perm", order));
  }
  Value positions(const Value& count) {
    return op_("Range", {op_("Squeeze", {integer(0)}), op_("Squeeze", {count}), op_("Squeeze", {integer(1)})});
  }

  // The number of heads may be given for four axes too, so the rank is found at run time. Either way, a tensor is
  // [batch, outer heads, positions, inner heads, features], with one of the two counts 1.
  Value extra_axes(const Value& x) { return op_("Sub", {op_("Shape", {op_("Shape", {x})}), integer(3)}); }
  std::pair<Value, Value> head_counts(const Value& x, std::int64_t heads) {
    const Value is_flat = op_("Equal", {extra_axes(x), integer(0)});
    return {op_("Where", {is_flat, integer(1), length(x, 1)}), op_("Where", {is_flat, integer(heads), integer(1)})};
  }
  Value split_heads(const Value& x, std::int64_t heads) {
    if (heads <= 0) return x;
    const auto [outer, inner] = head_counts(x, heads);
    const Value batch = length(x, 0), count = length(x, -2), features = op_("Div", {length(x, -1), inner});
    const Value turned = transpose(reshape(x, {batch, outer, count, inner, features}), {0, 1, 3, 2, 4});
    return reshape(turned, {batch, op_("Mul", {outer, inner}), count, features});
  }
  Value join_heads(const Value& y) {
    const std::int64_t heads = op_.integer("q_num_heads", 0);
    if (heads <= 0) return y;
    const auto [outer, inner] = head_counts(query_, heads);
    const Value batch = length(y, 0), count = length(y, 2), features = length(y, 3);
    const Value turned = transpose(reshape(y, {batch, outer, inner, count, features}), {0, 1, 3, 2, 4});
    const Value outer_if_any = op_("Slice", {outer, integer(0), extra_axes(query_)});
    return reshape(turned, {batch, outer_if_any, count, op_("Mul", {inner, features})});
  }

  Value with_past(std::size_t input, std::size_t past) {
    const Value x = split_heads(op_.input(input), op_.integer("kv_num_heads", 0));
    return op_.input(past).empty() ? x : joined({op_.input(past), x}, 2);
  }

  Value scale(const Value& q) {
    if (!op_.attribute("scale").reals.empty()) return real(op_.real("scale", 1));
    return op_("Reciprocal", {op_("Sqrt", {op_("CastLike", {length(q, 3), q})})});
  }

  Value capped(const Value& scores) {
    const float cap = op_.real("softcap", 0);
    return cap > 0 ? op_("Mul", {op_("Tanh", {op_("Div", {scores, real(cap)})}), real(cap)}) : scores;
  }

  Value softmax(const Value& scores) {
    const auto precision = static_cast<ElementType>(op_.integer("softmax_precision", 0));
    if (precision != ElementType::float32 && precision != ElementType::float64) return op_("Softmax", {scores});
    const Value wide = op_("Cast", {scores}, Attributes().integer("to", static_cast<int>(precision)));
    return op_("CastLike", {op_("Softmax", {wide}), scores});
  }

  /// The mask as what is added to the scores. One that is too short hides the keys past its end.
  Value given_bias(const Value& keys) {
    const Value mask = op_.input(3);
    const Value values = op_("CastLike", {mask, query_});
    const Value is_boolean = op_("Equal", {op_("CastLike", {like(2, mask), query_}), real(1)});
    const Value bias = op_("Where", {is_boolean, op_("Log", {values}), values});
    const Value missing = op_("Max", {op_("Sub", {keys, length(mask, -1)}), integer(0)});
    return op_("Pad", {bias, joined({integer(0), missing}), minus_infinity(), integer(-1)});
  }

  Value bias_of(const Value& queries, const Value& keys, const Value& past) {
    Value bias = op_.input(3).empty() ? op_("Expand", {real(0), keys}) : given_bias(keys);
    const Value key = positions(keys);
    const auto hide_unless = [&](const Value& low, const Value& high) {
      bias = op_("Add", {bias, op_("Where", {op_("LessOrEqual", {low, high}), real(0), minus_infinity()})});
    };
    Value offset = past;
    if (!op_.input(6).empty()) {
      const Value used = op_("Unsqueeze", {op_.input(6), integers({1, 2, 3})});
      hide_unless(op_("Add", {key, integer(1)}), used);
      if (op_.input(4).empty()) offset = op_("Sub", {used, queries});
    }
    const Value query = op_("Add", {op_("Unsqueeze", {positions(queries), integer(1)}), offset});
    const std::int64_t left = op_.integer("left_window_size", -1);
    const std::int64_t right = op_.integer("is_causal", 0) != 0 ? 0 : op_.integer("right_window_size", -1);
    if (left >= 0) hide_unless(op_("Sub", {query, key}), integer(left));
    if (right >= 0) hide_unless(op_("Sub", {key, query}), integer(right));
    return bias;
  }

  Replacement& op_;
  Value query_;
};

}  // namespace

void correct_attention(Replacement& replace) {
  if (!replace.node.domain.empty() || replace.node.op_type != "Attention" || replace.node.inputs.size() < 3) return;
  if (replace.has_references()) {
    fail("Attention node ", quote(replace.node.name),
         ": its attributes come from a function's caller; inline the function");
  }
  const bool has_window = replace.integer("left_window_size", -1) >= 0 || replace.integer("right_window_size", -1) >= 0;
  const bool has_mask = !replace.input(3).empty() || !replace.input(6).empty() || replace.integer("is_causal", 0) != 0;
  if (has_mask || has_window || !replace.output(3).empty()) Attention(replace).write();
}

}  // namespace inloop::ort
