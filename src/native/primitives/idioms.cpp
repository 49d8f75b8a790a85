// Recognising functions by their algebra, however an exporter has spelled them.
#include "native/primitives/idioms.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "core/element.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

const Origin* elementwise_origin(const Tensor& x) { return origin_of(x, Origin::Kind::elementwise); }

/// The operands of x, if `op` computed it.
const Tensors* operands_of(const Tensor& x, Op op) {
  const Origin* origin = elementwise_origin(x);
  return origin && origin->op == op ? &origin->args : nullptr;
}

/// Coefficients, from the constant term up.
using Cubic = std::array<double, 4>;

/// How many operations back an idiom may reach.
constexpr int reach = 5;

/// `value` as a polynomial in x with constant coefficients, unless terms cancel on the way: (x + 1e7) - 1e7 is not x.
std::optional<Cubic> polynomial_in(const Tensor& x, const Tensor& value, int depth = reach) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<double> constant = uniform_value(value)) return Cubic{*constant};
  const Origin* origin = elementwise_origin(value);
  if (!origin || depth == 0 || !(origin->op == Op::neg || (origin->op >= Op::add && origin->op <= Op::div))) {
    return std::nullopt;
  }
  const std::optional<Cubic> a = origin->op == Op::neg ? Cubic{} : polynomial_in(x, origin->args[0], depth - 1);
  const std::optional<Cubic> b = a ? polynomial_in(x, origin->args.back(), depth - 1) : a;
  if (!a || !b || (origin->op == Op::div && *b != Cubic{(*b)[0]})) return std::nullopt;
  Cubic result = {};
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (origin->op == Op::div) {
      result[i] = (*a)[i] / (*b)[0];
    } else if (origin->op != Op::mul) {
      const double term = origin->op == Op::add ? (*b)[i] : -(*b)[i];
      if ((*a)[i] * term < 0) return std::nullopt;
      result[i] = (*a)[i] + term;
    }
    for (std::size_t j = 0; origin->op == Op::mul && j < result.size(); ++j) {
      if (i + j < result.size()) {
        result[i + j] += (*a)[i] * (*b)[j];
      } else if ((*a)[i] * (*b)[j] != 0) {
        return std::nullopt;
      }
    }
  }
  return result;
}

/// Whether they agree as closely as constants written in float32 can.
bool matches(const Cubic& found, const Cubic& expected, double sign) {
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!(std::abs(sign * found[i] - expected[i]) <= 3e-7 * std::abs(expected[i]))) return false;
  }
  return true;
}

/// The operand of an operation between it and a constant.
const Tensor* variable_operand(const Tensor& value) {
  const Origin* origin = elementwise_origin(value);
  if (!origin || origin->args.size() > 2) return nullptr;
  if (origin->args.size() == 1 || uniform_value(origin->args[1])) return origin->args.data();
  return uniform_value(origin->args[0]) ? &origin->args[1] : nullptr;
}

/// `scaled * gate`, if that is a multiple of GELU or SiLU.
std::optional<Tensor> gated_unit(const Tensor& scaled, const Tensor& gate) {
  const Tensor* curve = &gate;
  const auto is_curve = [&] {
    return operands_of(*curve, Op::erf) || operands_of(*curve, Op::tanh) || operands_of(*curve, Op::sigmoid);
  };
  for (int depth = 0; curve && !is_curve(); ++depth) curve = depth < reach ? variable_operand(*curve) : nullptr;
  const std::optional<Cubic> outer = curve ? polynomial_in(*curve, gate) : std::nullopt;
  if (!outer) return std::nullopt;
  const Origin& origin = *elementwise_origin(*curve);
  const bool logistic = origin.op == Op::sigmoid;
  // erf and tanh are odd, so 1 - f(-x) is the same gate as 1 + f(x).
  const double sign = !logistic && (*outer)[0] == -(*outer)[1] ? -1 : 1;
  const double height = sign * (*outer)[1];
  if (*outer != Cubic{logistic ? 0 : height, sign * height}) return std::nullopt;

  const double root = std::sqrt(2 / std::numbers::pi);
  const Cubic expected = logistic               ? Cubic{0, 1}
                         : origin.op == Op::erf ? Cubic{0, 1 / std::numbers::sqrt2}
                                                : Cubic{0, root, 0, 0.044715 * root};
  const Tensor* x = &scaled;
  for (int depth = 0; x && depth < reach; ++depth, x = variable_operand(*x)) {
    const std::optional<Cubic> inner = polynomial_in(*x, origin.args[0]);
    const std::optional<Cubic> factor = polynomial_in(*x, scaled);
    if (!inner || !factor || !matches(*inner, expected, sign) || *factor != Cubic{0, (*factor)[1]}) continue;
    const Op unit = logistic ? Op::silu : origin.op == Op::erf ? Op::gelu : Op::gelu_tanh;
    return apply(unit, *x) * ((*factor)[1] * height * (logistic ? 1 : 2));
  }
  return std::nullopt;
}

/// `x / root`, if root is sqrt(mean(x * x) + epsilon) along the last axis.
std::optional<Tensor> normalization(const Tensor& x, const Tensor& root) {
  const Tensors* radicand = operands_of(root, Op::sqrt);
  const Tensors* sum = radicand ? operands_of((*radicand)[0], Op::add) : nullptr;
  if (!sum) return std::nullopt;
  const std::size_t constant = uniform_value((*sum)[0]) ? 0 : 1;
  const std::optional<double> epsilon = uniform_value((*sum)[constant]);
  const Origin* variance = origin_of((*sum)[1 - constant], Origin::Kind::mean_of_rows);
  const Tensors* square = variance ? operands_of(variance->args[0], Op::mul) : nullptr;
  if (!epsilon || !square) return std::nullopt;

  const auto centred = [](const Tensor& deviation) -> const Tensor* {
    const Tensors* difference = operands_of(deviation, Op::sub);
    const Origin* mean = difference ? origin_of((*difference)[1], Origin::Kind::mean_of_rows) : nullptr;
    return mean && mean->args[0] == (*difference)[0] ? difference->data() : nullptr;
  };
  if ((*square)[0] != (*square)[1]) return std::nullopt;
  const Tensor* raw = centred(x);
  const Tensor* squared_raw = centred((*square)[0]);
  if (raw && squared_raw && *raw == *squared_raw) return normalize(*raw, *epsilon);
  if ((*square)[0] == x) return normalize(x, *epsilon, false);
  return std::nullopt;
}

std::optional<Tensor> product(const Tensor& a, const Tensor& b) {
  const std::optional<double> constant = uniform_value(b);
  if (constant == 1) return a;
  // The halving that ends one spelling of GELU undoes the doubling that gated_unit() left.
  const Tensors* doubled = constant == 0.5 ? operands_of(a, Op::mul) : nullptr;
  if (doubled && uniform_value((*doubled)[1]) == 2 &&
      (operands_of((*doubled)[0], Op::gelu) || operands_of((*doubled)[0], Op::gelu_tanh))) {
    return (*doubled)[0];
  }
  if (const Tensors* reciprocal = operands_of(b, Op::div); reciprocal && uniform_value((*reciprocal)[0]) == 1) {
    return normalization(a, (*reciprocal)[1]);
  }
  if (const Tensors* bounded = operands_of(b, Op::tanh)) {
    const Tensors* smooth = operands_of((*bounded)[0], Op::softplus);
    if (smooth && (*smooth)[0] == a) return apply(Op::mish, a);
  }
  // In float64 the model's own constants are precise enough to tell it from the idiom.
  return a.type() == ElementType::float32 ? gated_unit(a, b) : std::nullopt;
}

}  // namespace

std::optional<Tensor> rewrite_idiom(Op op, const Tensors& operands) {
  if (!is_floating(operands[0].type())) return std::nullopt;
  if (op == Op::mul) {
    const std::optional<Tensor> result = product(operands[0], operands[1]);
    return result ? result : product(operands[1], operands[0]);
  }
  if (op != Op::div) return std::nullopt;
  const double divisor = uniform_value(operands[1]).value_or(NAN);
  if (is_power_of_two(divisor) && is_moderate(divisor)) return operands[0] * (1 / divisor);
  return normalization(operands[0], operands[1]);
}

}  // namespace inloop::native
