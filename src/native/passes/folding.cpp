// Folding biases, scales and activations into a layer.
#include "native/passes/folding.hpp"

#include <algorithm>
#include <cmath>

#include "native/ir/values.hpp"
#include "native/ir/views.hpp"

namespace inloop::native {
namespace {

using Where = Layer::Folded::Where;

/// A sum's rounding errors grow with the shift of its inputs that it has to cancel.
constexpr double largest_input_shift = 8;
/// Adding a large bias rounds the sum, and a graph may do that on purpose before it takes the bias away again.
constexpr double largest_merged_bias = 256;

bool fold_scale(Layer& layer, Op op, const std::vector<double>& values) {
  const auto scaled = [&](double x, std::size_t j) { return op == Op::mul ? x * values[j] : x / values[j]; };
  std::vector<double> scale = layer.scale.columns.empty() ? std::vector<double>(values.size(), 1) : layer.scale.columns;
  for (std::size_t j = 0; j < values.size(); ++j) scale[j] = scaled(scale[j], j);
  if (!std::ranges::all_of(scale, is_moderate)) return false;
  layer.scale.columns = std::move(scale);
  for (std::size_t j = 0; j < layer.bias.size(); ++j) layer.bias[j] = scaled(layer.bias[j], j);
  return true;
}

/// The kernels add the bias to the sum and then the addend, so those two keep their bits in that order, as does a
/// scale that is a power of two. Anything else is regrouped, which costs no more than the sum's own rounding does.
std::optional<Where> fold_linear(Step& step, Layer& layer, Op op, const Tensor& other, Rounding allowed) {
  const auto may_regroup = [&] { return allowed == Rounding::regrouped && layer.always_rounds(); };
  const bool has_addend = step.inputs.size() > 1;
  if (op < Op::add || op > Op::div) return std::nullopt;
  const std::optional<Tensor> row = constant_row(other);
  if (!row) {
    if (op != Op::add || has_addend || !has_contiguous_rows(other)) return std::nullopt;
    step.inputs.push_back(other);
    return Where::result;
  }
  const std::vector<double> values = constant_values(*row);
  if (op == Op::mul || op == Op::div) {
    const bool may_fold = !has_addend && (std::ranges::all_of(values, is_power_of_two) || may_regroup());
    return may_fold && fold_scale(layer, op, values) ? std::optional(Where::result) : std::nullopt;
  }
  const auto is_large = [](double bias) { return !(std::abs(bias) <= largest_merged_bias); };
  if ((has_addend || !layer.bias.empty()) && (!may_regroup() || std::ranges::any_of(layer.bias, is_large))) {
    return std::nullopt;
  }
  layer.bias.resize(values.size());
  for (std::size_t j = 0; j < values.size(); ++j) layer.bias[j] += op == Op::add ? values[j] : -values[j];
  return Where::bias;
}

}  // namespace

bool fold_after(Step& step, Op op, const Tensor& other, Rounding allowed) {
  Layer& layer = *step.primitive->layer();
  const double uniform = other ? uniform_value(other).value_or(NAN) : NAN;
  std::optional<Where> where = Where::result;
  if (layer.is_linear() && (op == Op::relu || (op == Op::max && uniform == 0))) {
    layer.rectifier = Rectifier::relu;
  } else if (layer.is_linear() && op == Op::prelu && !std::isnan(uniform)) {
    layer.rectifier = Rectifier::leaky;
    layer.parameter = uniform;
  } else if (layer.rectifier == Rectifier::relu && !layer.activation && op == Op::min && uniform > 0) {
    layer.rectifier = Rectifier::capped;
    layer.parameter = uniform;
  } else if (!other && op != Op::cast && !layer.activation) {
    layer.activation = op;
  } else {
    where = layer.is_linear() && other ? fold_linear(step, layer, op, other, allowed) : std::nullopt;
  }
  if (where) layer.folded.push_back({op, *where});
  return where.has_value();
}

bool fold_before(Layer& layer, Op op, const Tensor& row) {
  if (layer.method.kind == Method::Kind::depthwise || row.shape[0] != layer.matrix.shape[0] || !layer.always_rounds()) {
    return false;
  }
  const std::vector<double> values = constant_values(row);
  std::vector<double> scale = layer.scale.rows.empty() ? std::vector<double>(values.size(), 1) : layer.scale.rows;
  std::vector<double> shift(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (op == Op::add || op == Op::sub) shift[k] = scale[k] * (op == Op::add ? values[k] : -values[k]);
    if (op == Op::mul || op == Op::div) scale[k] *= op == Op::mul ? values[k] : 1 / values[k];
    if (!is_moderate(scale[k]) || !(std::abs(shift[k]) <= largest_input_shift)) return false;
  }
  layer.scale.rows = std::move(scale);
  layer.folded.insert(layer.folded.begin(), {op, Where::input});
  if (op == Op::mul || op == Op::div) return true;
  const std::vector<double> weights = constant_values(layer.matrix);
  std::vector<double>& bias = layer.bias;
  bias.resize(layer.matrix.shape[1].factor);
  for (std::size_t k = 0; k < shift.size(); ++k) {
    for (std::size_t j = 0; j < bias.size(); ++j) bias[j] += shift[k] * weights[k * bias.size() + j];
  }
  return true;
}

}  // namespace inloop::native
