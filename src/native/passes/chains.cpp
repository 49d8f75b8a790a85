// Finding the runs of small layers that take a table's rows across the lanes.
#include "native/ir/values.hpp"
#include "native/ir/views.hpp"
#include "native/passes/passes.hpp"
#include "native/primitives/lane_chain.hpp"
#include "native/primitives/map.hpp"

namespace inloop::native {
namespace {

/// The rows of a step's operand as a matrix, if they are evenly spaced.
std::optional<Tensor> as_matrix(const Step& step, const Tensor& operand) {
  if (operand.rank() != step.parallel_axes + 1) return std::nullopt;
  return view_as(operand, {product(part(operand.shape, 0, step.parallel_axes)), operand.shape.back()});
}

bool may_be_link(const Step& step) {
  const Layer* const layer = step.primitive->layer();
  return layer && step.inputs.size() == 1 && LaneChain::may_hold(*layer) && as_matrix(step, step.inputs[0]) &&
         as_matrix(step, step.outputs[0]);
}

/// A step that only shifts and scales each feature, as the first of many networks does.
struct Scaler {
  Tensor features;
  std::vector<LaneChain::Scaling> scalings;
};

/// `step`, if it is one, and makes the input of `layer` and nothing else.
std::optional<Scaler> scaler_before(const Step& step, const Step& layer, const Uses& uses) {
  const Map* const map = map_of(step);
  if (!map || step.guard != layer.guard || step.outputs[0] != layer.inputs[0] ||
      uses.reads[layer.inputs[0].buffer->id] != 1) {
    return std::nullopt;
  }
  Scaler scaler;
  const Map::Value first = map->instructions[0].operands[0];
  for (Map::Value value = first; const Map::Instruction& instruction : map->instructions) {
    const Op op = instruction.op;
    const bool suits = op == Op::add || op == Op::sub || op == Op::mul || op == Op::div;
    if (!suits || instruction.operands[0] != value || instruction.operands[1] < 0) return std::nullopt;
    const std::optional<Tensor> row = constant_row(step.inputs[instruction.operands[1]]);
    if (!row) return std::nullopt;
    value = ~static_cast<Map::Value>(scaler.scalings.size());
    scaler.scalings.push_back({op, *row});
  }
  const std::optional<Tensor> features = as_matrix(layer, step.inputs[first]);
  if (!features || !has_contiguous_rows(*features)) return std::nullopt;
  scaler.features = *features;
  return scaler;
}

}  // namespace

void chain_small_layers(Graph& graph) {
  const Uses uses(graph);
  std::vector<Step>& steps = graph.steps;
  const auto continues = [&](const Step& before, const Step& step) {
    return may_be_link(step) && step.guard == before.guard && uses.reads[step.inputs[0].buffer->id] == 1 &&
           as_matrix(step, step.inputs[0]) == as_matrix(before, before.outputs[0]);
  };
  for (std::size_t first = 0, end = 1; first < steps.size(); first = end++) {
    if (!may_be_link(steps[first])) continue;
    while (end < steps.size() && continues(steps[end - 1], steps[end])) ++end;
    std::vector<const Layer*> layers;
    for (std::size_t i = first; i < end; ++i) layers.push_back(steps[i].primitive->layer());
    if (!LaneChain::pays(layers)) continue;
    const std::optional<Scaler> scaler =
        first == 0 ? std::nullopt : scaler_before(steps[first - 1], steps[first], uses);
    const auto chain = std::make_shared<const LaneChain>(layers, scaler.value_or(Scaler()).scalings);
    for (std::size_t i = first; i < end; ++i) steps[i].primitive->layer()->chain = chain;
    Step& last = steps[end - 1];
    last.borrowed = {scaler ? scaler->features : as_matrix(steps[first], steps[first].inputs[0]).value()};
    if (scaler) map_of(steps[first - 1])->chain = chain;
    last.outputs.push_back(graph.scratch(ElementType::uint8, chain->scratch_bytes(last.borrowed[0].shape[0])));
  }
}

}  // namespace inloop::native
