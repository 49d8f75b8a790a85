// Finding the values whose last bits matter, and the layers that may compute in integers.
#include "native/passes/rounding.hpp"

#include <algorithm>
#include <ranges>

#include "core/element.hpp"
#include "native/passes/passes.hpp"
#include "native/primitives/layer.hpp"
#include "native/primitives/map.hpp"
#include "native/primitives/provenance.hpp"

namespace inloop::native {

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
  graph.traced_steps = 0;
  find_zeros(graph);
  for (const Step& step : graph.steps) {
    // A recurrent step multiplies only its own state.
    Layer* const layer = step.primitive->layer();
    if (layer && provenance_of(step.inputs[0]) == Provenance::raw) continue;
    if (std::ranges::none_of(step.outputs, must_stay)) step.primitive->allow_integers();
  }
}

}  // namespace inloop::native
