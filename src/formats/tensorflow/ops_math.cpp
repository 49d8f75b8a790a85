// TensorFlow's elementwise operators and reductions.
#include <limits>
#include <numbers>

#include "core/element.hpp"
#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::tensorflow {
namespace {

using namespace graph;
using enum ElementType;

constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor is_zero(const Tensor& x) { return binary("Equal", x, like(x, 0)); }
Tensor is_negative(const Tensor& x) { return binary("Less", x, like(x, 0)); }
Tensor is_small(const Tensor& x) { return binary("Less", unary("Abs", x), like(x, 0.5)); }

Results renamed(Operation& node) {
  static const std::map<std::string_view, std::string_view> names = {{"Rint", "Round"},
                                                                     {"Inv", "Reciprocal"},
                                                                     {"LogicalNot", "Not"},
                                                                     {"AddV2", "Add"},
                                                                     {"RealDiv", "Div"},
                                                                     {"TruncateDiv", "Div"},
                                                                     {"Maximum", "Max"},
                                                                     {"Minimum", "Min"},
                                                                     {"LessEqual", "LessOrEqual"},
                                                                     {"GreaterEqual", "GreaterOrEqual"},
                                                                     {"LogicalAnd", "And"},
                                                                     {"LogicalOr", "Or"}};
  const std::string_view op = names.contains(node.op) ? names.at(node.op) : node.op;
  return node.inputs.size() == 2 ? binary(op, node[0], node[1]) : unary(op, node[0]);
}

/// Takes back what the rounding of 1 + x has lost.
Results log_of_one_more(Operation& node) {
  const Tensor& x = node[0];
  const Tensor sum = x + like(x, 1);
  return unary("Log", sum) - where(is_small(x), (sum - like(x, 1) - x) / sum, like(x, 0));
}

Results exp_less_one(Operation& node) {
  const Tensor& x = node[0];
  const Tensor t = unary("Tanh", x * like(x, 0.5));
  return where(is_small(x), (t + t) / (like(x, 1) - t), unary("Exp", x) - like(x, 1));
}

/// The remainder has the divisor's sign.
Tensor floor_mod(const Tensor& a, const Tensor& b) {
  if (!is_floating(a.type)) return binary("Mod", a, b);
  const Tensor rest =
      a.graph->emit("Mod", {a, b}, a.type, broadcast(a.shape, b.shape), Attributes().integer("fmod", 1));
  return where(is_negative(unary("Sign", rest) * b), rest + b, rest);
}

Results floor_div(Operation& node) {
  if (is_floating(node[0].type)) return unary("Floor", node[0] / node[1]);
  return (node[0] - floor_mod(node[0], node[1])) / node[1];
}

Results angle(Operation& node) {
  const Tensor& y = node[0];
  const Tensor& x = node[1];
  // A zero's sign shows in its reciprocal.
  const auto has_sign = [](const Tensor& v) { return is_negative(where(is_zero(v), like(v, 1) / v, v)); };
  const Tensor slope =
      where(binary("Equal", unary("Abs", x), unary("Abs", y)), unary("Sign", y) * unary("Sign", x), y / x);
  const Tensor turn = where(has_sign(y), like(y, -std::numbers::pi), like(y, std::numbers::pi));
  return unary("Atan", slope) + where(has_sign(x), turn, like(y, 0));
}

Results add_all(Operation& node) {
  Tensor sum = node[0];
  for (std::size_t i = 1; i < node.inputs.size(); ++i) sum = sum + node[i];
  return sum;
}

Results add_bias(Operation& node) {
  Tensor bias = node[1];
  for (std::int64_t i = 2; node.string("data_format", "NHWC") == "NCHW" && i < node[0].rank(); ++i) {
    bias = unsqueeze(bias, -1);
  }
  return node[0] + bias;
}

/// A list of conditions chooses whole rows.
Results select_rows(Operation& node) {
  Tensor condition = node[0];
  while (condition.rank() != 0 && condition.rank() < node[1].rank()) condition = unsqueeze(condition, -1);
  return where(condition, node[1], node[2]);
}

Results cast_to(Operation& node) {
  if (node.flag("Truncate")) fail("the attribute \"Truncate\" is not supported");
  return cast(node[0], node.type("DstT"));
}

Results reduction(Operation& node) {
  const Dims axes = node[1].integers("the axes");
  const bool keeps = node.flag("keep_dims");
  if (node.op != "Any" && node.op != "All") return reduce(node.op, node[0], axes, keeps);
  return node.op == "Any" ? any(node[0], axes, keeps) : unary("Not", any(unary("Not", node[0]), axes, keeps));
}

Results best_position(Operation& node) {
  const Tensor x = node[0].type == boolean ? cast(node[0], int32) : node[0];
  const std::int64_t axis = x.axis(node[1].integer("the axis"));
  Dims shape = x.shape;
  shape.erase(shape.begin() + axis);
  const Tensor found =
      node.graph.emit(node.op, {x}, int64, shape, Attributes().integer("axis", axis).integer("keepdims", 0));
  return cast(found, node.type("output_type", int64));
}

Results running_sum(Operation& node) {
  return node.graph.emit(
      "CumSum", {node[0], node[1]}, node[0].type, node[0].shape,
      Attributes().integer("exclusive", node.integer("exclusive", 0)).integer("reverse", node.integer("reverse", 0)));
}

const Operators operators = {
    {"Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Exp Floor Inv Log LogSoftmax LogicalNot Neg "
     "Reciprocal Relu "
     "Rint Round Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Tan Tanh "
     "Add AddV2 Div Equal Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mul Pow RealDiv Sub "
     "TruncateDiv",
     renamed},
    {"Rsqrt", [](Operation& n) -> Results { return unary("Reciprocal", unary("Sqrt", n[0])); }},
    {"Square", [](Operation& n) -> Results { return n[0] * n[0]; }},
    {"Erfc", [](Operation& n) -> Results { return like(n[0], 1) - unary("Erf", n[0]); }},
    {"Relu6", [](Operation& n) -> Results { return clip(n[0], 0, 6); }},
    {"LeakyRelu",
     [](Operation& n) -> Results {
       return unary("LeakyRelu", n[0], Attributes().real("alpha", n.real("alpha", 0.2F)));
     }},
    {"IsNan", [](Operation& n) -> Results { return is_nan(n[0]); }},
    {"IsInf IsFinite",
     [](Operation& n) -> Results {
       return binary(n.op == "IsInf" ? "Equal" : "Less", unary("Abs", n[0]),
                     like(n[0], is_floating(n[0].type) ? infinity : 0));
     }},
    {"Log1p", log_of_one_more},
    {"Expm1", exp_less_one},
    {"NotEqual", [](Operation& n) -> Results { return unary("Not", binary("Equal", n[0], n[1])); }},
    {"SquaredDifference",
     [](Operation& n) -> Results {
       const Tensor difference = n[0] - n[1];
       return difference * difference;
     }},
    {"DivNoNan", [](Operation& n) -> Results { return where(is_zero(n[1]), like(n[0], 0), n[0] / n[1]); }},
    {"MulNoNan", [](Operation& n) -> Results { return where(is_zero(n[1]), like(n[0], 0), n[0] * n[1]); }},
    {"Xdivy", [](Operation& n) -> Results { return where(is_zero(n[0]), like(n[0], 0), n[0] / n[1]); }},
    {"Xlogy", [](Operation& n) -> Results { return where(is_zero(n[0]), like(n[0], 0), n[0] * unary("Log", n[1])); }},
    {"ClipByValue", [](Operation& n) -> Results { return binary("Max", binary("Min", n[0], n[2]), n[1]); }},
    {"FloorMod", [](Operation& n) -> Results { return floor_mod(n[0], n[1]); }},
    {"FloorDiv", floor_div},
    {"Atan2", angle},
    {"AddN", add_all},
    {"BiasAdd BiasAddV1", add_bias},
    {"Select", select_rows},
    {"SelectV2", [](Operation& n) -> Results { return where(n[0], n[1], n[2]); }},
    {"Cast", cast_to},
    {"Sum Mean Prod Max Min Any All", reduction},
    {"ArgMax ArgMin", best_position},
    {"Cumsum", running_sum},
};

}  // namespace
}  // namespace inloop::formats::tensorflow
