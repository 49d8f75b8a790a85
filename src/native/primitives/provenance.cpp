// Telling raw features from what trained layers have made of them.
#include "native/primitives/provenance.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "native/primitives/layer.hpp"
#include "native/primitives/map.hpp"

namespace inloop::native {
namespace {

Provenance of_results(const Step& step) {
  const Map* const map = map_of(step);
  const Op op = map ? map->instructions[0].op : Op::cast;
  const Action action = step.primitive->action();
  if (always_rounds(step) || action == Action::recurrence || action == Action::normalization) {
    return Provenance::learned;
  }
  if (action == Action::softmax || op == Op::sigmoid || op == Op::tanh) return Provenance::plain;
  const auto of = [&](const Tensor& x) {
    if (is_floating(x.type())) return x.buffer->provenance;
    // Integers are indices and conditions, unless they are cast.
    return map && op == Op::cast && x.type() != ElementType::boolean ? Provenance::raw : Provenance::plain;
  };
  // A raw factor of a layer's result is a mask or a weight, and adds no offset.
  const auto is_learned = [&](const Tensor& x) { return of(x) == Provenance::learned; };
  if ((op == Op::mul && std::ranges::any_of(step.inputs, is_learned)) ||
      (op == Op::div && is_learned(step.inputs[0]))) {
    return Provenance::learned;
  }
  Provenance result = Provenance::plain;
  for (const Tensor& input : step.inputs) result = std::max(result, of(input));
  return result;
}

}  // namespace

bool always_rounds(const Step& step) {
  Layer* const layer = step.primitive->layer();
  return layer && layer->always_rounds();
}

Provenance provenance_of(const Tensor& x) {
  Graph& graph = x.graph();
  if (graph.traced_steps == 0) {
    for (const Tensor& input : graph.inputs) input.buffer->provenance = Provenance::raw;
  }
  for (; graph.traced_steps < graph.steps.size(); ++graph.traced_steps) {
    const Step& step = graph.steps[graph.traced_steps];
    const Provenance results = of_results(step);
    for (const Tensor& output : step.outputs) output.buffer->provenance = results;
  }
  return x.buffer->provenance;
}

}  // namespace inloop::native
