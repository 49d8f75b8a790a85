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

/// What a buffer's values may be like. Values that are combined take the last of their kinds.
enum class Values : std::uint8_t {
  plain,    ///< Constants, masks and bounded activations.
  learned,  ///< The results of trained layers.
  raw,      ///< Features, in their own units and with their own offsets.
};

Values values_of_results(const Step& step, const std::vector<Values>& values) {
  const Map* const map = map_of(step);
  const Op op = map ? map->instructions[0].op : Op::cast;
  const Action action = step.primitive->action();
  if (always_rounds(step) || action == Action::recurrence || action == Action::normalization) return Values::learned;
  if (action == Action::softmax || op == Op::sigmoid || op == Op::tanh) return Values::plain;
  const auto of = [&](const Tensor& x) {
    if (is_floating(x.type())) return values[x.buffer->id];
    // Integers are indices and conditions, unless they are cast.
    return map && op == Op::cast && x.type() != ElementType::boolean ? Values::raw : Values::plain;
  };
  // A raw factor of a layer's result is a mask or a weight, and adds no offset.
  const auto is_learned = [&](const Tensor& x) { return of(x) == Values::learned; };
  if ((op == Op::mul && std::ranges::any_of(step.inputs, is_learned)) ||
      (op == Op::div && is_learned(step.inputs[0]))) {
    return Values::learned;
  }
  Values result = Values::plain;
  for (const Tensor& input : step.inputs) result = std::max(result, of(input));
  return result;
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
  std::vector<Values> values(graph.buffers.size());
  for (const Tensor& input : graph.inputs) values[input.buffer->id] = Values::raw;
  for (const Step& step : graph.steps) {
    // A recurrent step multiplies only its own state.
    const bool reads_raw = step.primitive->layer() && values[step.inputs[0].buffer->id] == Values::raw;
    if (!reads_raw && std::ranges::none_of(step.outputs, must_stay)) step.primitive->allow_integers();
    const Values results = values_of_results(step, values);
    for (const Tensor& output : step.outputs) values[output.buffer->id] = results;
  }
}

}  // namespace inloop::native
