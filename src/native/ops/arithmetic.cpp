// Arithmetic, comparison, logic and casts.
#include <cmath>
#include <limits>

#include "core/element.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

template <Op Which>
Results unary(NodeReader& node) {
  return apply(Which, node[0]);
}

template <Op Which, bool Swapped = false>
Results binary(NodeReader& node) {
  return apply(Which, node[Swapped ? 1 : 0], node[Swapped ? 0 : 1]);
}

Tensor fold_all(Op op, const Tensors& inputs) {
  Tensor result = inputs[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) result = apply(op, result, inputs[i]);
  return result;
}

Results power(NodeReader& node) {
  const Tensor& x = node[0];
  const Tensor& y = node[1];
  const auto shaped = [&](const Tensor& result) {
    return broadcast_to(result, broadcast_shape(node.graph(), x.shape, y.shape));
  };
  const std::optional<double> exponent = uniform_value(y);
  if (exponent == 1) return shaped(x);
  if (exponent == 2) return shaped(x * x);
  if (exponent == 3) return shaped(x * x * x);
  if (is_floating(x.type())) {
    if (exponent == 4) return shaped((x * x) * (x * x));
    if (exponent == -1) return shaped(1 / x);
    if (exponent == 0.5) return shaped(apply(Op::sqrt, x));
    if (exponent == -0.5) return shaped(1 / apply(Op::sqrt, x));
    if (x.type() == y.type()) return apply(Op::pow, x, y);
  }
  return cast(apply(Op::pow, cast(x, ElementType::float64), cast(y, ElementType::float64)), x.type());
}

Results clip_node(NodeReader& node) {
  Tensor x = node[0];
  const auto bound = [&](std::size_t input, const char* name, float otherwise) {
    return node.opset() >= 11 ? node.optional(input) : scalar_like(x, node.real(name, otherwise));
  };
  if (const Tensor low = bound(1, "min", std::numeric_limits<float>::lowest())) x = apply(Op::max, x, reshape(low, {}));
  if (const Tensor high = bound(2, "max", std::numeric_limits<float>::max())) x = apply(Op::min, x, reshape(high, {}));
  return x;
}

Results cast_to(NodeReader& node, std::int64_t type) {
  node.ignore({"saturate", "round_mode"});  // They apply to 8-bit floats.
  if (type < 0 || type > UINT8_MAX) fail("there is no element type ", type);
  return cast(node[0], static_cast<ElementType>(type));
}

Results is_infinite(NodeReader& node) {
  const Tensor& x = node.floating();
  const auto test = [&](const char* name, double value) {
    return apply(Op::equal, x, node.flag(name, true) ? value : NAN);
  };
  return apply(Op::bit_or, test("detect_positive", INFINITY), test("detect_negative", -INFINITY));
}

const Operators operators = {
    {"Abs", unary<Op::abs>},
    {"Acos", unary<Op::acos>},
    {"Acosh", unary<Op::acosh>},
    {"Add", binary<Op::add>},
    {"And", binary<Op::bit_and>},
    {"Asin", unary<Op::asin>},
    {"Asinh", unary<Op::asinh>},
    {"Atan", unary<Op::atan>},
    {"Atanh", unary<Op::atanh>},
    {"BitwiseAnd", binary<Op::bit_and>},
    {"BitwiseNot", [](NodeReader& node) -> Results { return apply(Op::bit_xor, node[0], -1); }},
    {"BitwiseOr", binary<Op::bit_or>},
    {"BitwiseXor", binary<Op::bit_xor>},
    {"Cast", [](NodeReader& node) { return cast_to(node, node.integer("to")); }},
    {"CastLike", [](NodeReader& node) { return cast_to(node, static_cast<std::int64_t>(node[1].type())); }},
    {"Ceil", unary<Op::ceil>},
    {"Clip", clip_node},
    {"Cos", unary<Op::cos>},
    {"Cosh", unary<Op::cosh>},
    {"Div", binary<Op::div>},
    {"Equal", binary<Op::equal>},
    {"Erf", unary<Op::erf>},
    {"Exp", unary<Op::exp>},
    {"Floor", unary<Op::floor>},
    {"Greater", binary<Op::less, true>},
    {"GreaterOrEqual", binary<Op::less_equal, true>},
    {"IsInf", is_infinite},
    {"IsNaN", [](NodeReader& node) -> Results { return logical_not(apply(Op::equal, node.floating(), node[0])); }},
    {"Less", binary<Op::less>},
    {"LessOrEqual", binary<Op::less_equal>},
    {"Log", unary<Op::log>},
    {"Max", [](NodeReader& node) -> Results { return fold_all(Op::max, node.all()); }},
    {"Mean",
     [](NodeReader& node) -> Results {
       return fold_all(Op::add, node.all()) / static_cast<double>(node.all().size());
     }},
    {"Min", [](NodeReader& node) -> Results { return fold_all(Op::min, node.all()); }},
    {"Mod",
     [](NodeReader& node) -> Results { return apply(node.flag("fmod") ? Op::fmod : Op::mod, node[0], node[1]); }},
    {"Mul", binary<Op::mul>},
    {"Neg", unary<Op::neg>},
    {"Not", [](NodeReader& node) -> Results { return logical_not(node[0]); }},
    {"Or", binary<Op::bit_or>},
    {"Pow", power},
    {"Reciprocal", [](NodeReader& node) -> Results { return 1 / node.floating(); }},
    {"Round", unary<Op::round>},
    {"Sign", unary<Op::sign>},
    {"Sin", unary<Op::sin>},
    {"Sinh", unary<Op::sinh>},
    {"Sqrt", unary<Op::sqrt>},
    {"Sub", binary<Op::sub>},
    {"Sum", [](NodeReader& node) -> Results { return fold_all(Op::add, node.all()); }},
    {"Tan", unary<Op::tan>},
    {"Where", [](NodeReader& node) -> Results { return where(node[0], node[1], node[2]); }},
    {"Xor", binary<Op::bit_xor>},
};

}  // namespace
}  // namespace inloop::native
