// Finding the values whose last bits matter, and the layers that may compute in integers.
#include "native/passes/rounding.hpp"

#include <algorithm>
#include <ranges>

#include "core/element.hpp"
#include "native/passes/passes.hpp"
#include "native/primitives/layer.hpp"
#include "native/primitives/map.hpp"

namespace inloop::native {
namespace {

bool always_rounds(const Step& step) {
  Layer* const layer = step.primitive->layer();
  return layer && layer->always_rounds();
}

/// Whether the step's results may be raw features, in their own units and with their own offsets.
bool passes_raw_values(const Step& step, const std::vector<bool>& raw) {
  const auto is_raw = [&](const Tensor& x) { return is_floating(x.type()) && raw[x.buffer->id]; };
  const auto is_mixed = [&](const Tensor& x) { return !x.is_constant() && !is_raw(x); };
  const Map* const map = map_of(step);
  const Op op = map ? map->instructions[0].op : Op::cast;
  const Action action = step.primitive->action();
  if (always_rounds(step) || action == Action::recurrence || action == Action::normalization ||
      action == Action::softmax || op == Op::sigmoid || op == Op::tanh) {
    return false;
  }
  if (map && op == Op::cast && is_floating(step.outputs[0].type())) {
    return step.inputs[0].type() != ElementType::boolean &&
           (!is_floating(step.inputs[0].type()) || is_raw(step.inputs[0]));
  }
  // A raw factor of a layer's result is a mask or a weight, and adds no offset.
  if (op == Op::mul && std::ranges::any_of(step.inputs, is_mixed)) return false;
  if (op == Op::div && is_mixed(step.inputs[0])) return false;
  return std::ranges::any_of(step.inputs, is_raw);
}

}  // namespace

bool has_jumps(const Step& step) {
  const Map* const map = map_of(step);
  if (!map) return false;
  const Op op = map->instructions[0].op;
  if (op == Op::equal && step.inputs[0] == step.inputs[1]) return false;  // A test for NaN.
  return op == Op::floor || op == Op::ceil || op == Op::round || op == Op::sign || op == Op::mod || op == Op::fmod ||
         !is_floating(step.outputs[0].type());
}

std::vector<Rounding> allowed_rounding(const Graph& graph) {
  std::vector<Rounding> allowed(graph.buffers.size(), Rounding::regrouped);
  const auto must_stay = [&](const Tensor& output) { return allowed[output.buffer->id] == Rounding::same; };
  for (const Step& step : std::views::reverse(graph.steps)) {
    const bool passes_on = std::ranges::any_of(step.outputs, must_stay) && !always_rounds(step);
    // What a loop carries to its next iteration may meet a jump there.
    if (!passes_on && !has_jumps(step) && !step.repeats_from) continue;
    for (const Tensor& input : step.inputs) {
      if (is_floating(input.type())) allowed[input.buffer->id] = Rounding::same;
    }
  }
  return allowed;
}

void choose_integers(Graph& graph) {
  if (graph.precision != Precision::fast) return;
  const std::vector<Rounding> allowed = allowed_rounding(graph);
  const auto must_stay = [&](const Tensor& output) { return allowed[output.buffer->id] == Rounding::same; };
  std::vector<bool> raw(graph.buffers.size());
  for (const Tensor& input : graph.inputs) raw[input.buffer->id] = true;
  for (const Step& step : graph.steps) {
    // A recurrent step multiplies only its own state.
    const bool reads_raw = step.primitive->layer() && raw[step.inputs[0].buffer->id];
    if (!reads_raw && std::ranges::none_of(step.outputs, must_stay)) step.primitive->allow_integers();
    const bool makes_raw = passes_raw_values(step, raw);
    for (const Tensor& output : step.outputs) raw[output.buffer->id] = makes_raw;
  }
}

}  // namespace inloop::native
