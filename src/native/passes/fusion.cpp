// Fusing elementwise steps, into the step before them and into one another.
#include <algorithm>
#include <utility>

#include "native/ir/values.hpp"
#include "native/ir/views.hpp"
#include "native/passes/folding.hpp"
#include "native/passes/passes.hpp"
#include "native/primitives/map.hpp"

namespace inloop::native {
namespace {

bool absorb(Graph& graph, const Uses& uses, Step& step, Op op, std::size_t side, Rounding allowed) {
  const Tensor& operand = step.inputs[side];
  Step* producer = producer_of(graph, uses, step, operand);
  if (!producer || operand.type() != step.outputs[0].type()) return false;
  const std::optional<Tensor> other =
      arity(op) == 1 ? Tensor{} : view_as(step.inputs[1 - side], producer->outputs[0].shape);
  if (!other) return false;
  Primitive& earlier = *producer->primitive;
  if (!(earlier.layer() ? fold_after(*producer, op, *other, allowed) : earlier.absorb(op, *other))) return false;
  // The fused step takes the later position, where the other operand is ready.
  producer->outputs[0].buffer = step.outputs[0].buffer;
  producer->nodes.insert(producer->nodes.end(), step.nodes.begin(), step.nodes.end());
  step = std::exchange(*producer, {});
  return true;
}

/// Moves the instructions that compute one input of `step` into it.
bool inline_input(Graph& graph, Uses& uses, Step& step, std::size_t input) {
  constexpr std::size_t max_instructions = 48;
  constexpr std::size_t max_inputs = 24;
  const Tensor operand = step.inputs[input];
  Step* producer = producer_of(graph, uses, step, operand);
  const Map* earlier = producer ? map_of(*producer) : nullptr;
  Map& map = *map_of(step);
  if (!earlier || earlier->instructions.size() + map.instructions.size() > max_instructions ||
      producer->inputs.size() + step.inputs.size() > max_inputs) {
    return false;
  }
  Tensors views;
  for (const Tensor& tensor : producer->inputs) {
    std::optional<Tensor> view = view_as(tensor, operand.shape);
    if (!view) return false;
    views.push_back(std::move(*view));
  }

  // The producer's inputs take the place of the one that it computes, and its instructions go first.
  const auto replaced = static_cast<Map::Value>(input);
  const auto added = static_cast<Map::Value>(views.size());
  const auto shift = static_cast<Map::Value>(earlier->instructions.size());
  std::vector<Map::Instruction> all = earlier->instructions;
  for (Map::Instruction& instruction : all) {
    for (Map::Value& value : instruction.operands) value += value >= 0 ? replaced : 0;
  }
  for (Map::Instruction instruction : map.instructions) {
    for (Map::Value& value : instruction.operands) {
      value = value < 0           ? value - shift
              : value == replaced ? ~(shift - 1)
              : value > replaced  ? value + added - 1
                                  : value;
    }
    all.push_back(instruction);
  }
  map.instructions = std::move(all);
  step.inputs.insert(step.inputs.erase(step.inputs.begin() + replaced), views.begin(), views.end());
  step.nodes.insert(step.nodes.begin(), producer->nodes.begin(), producer->nodes.end());
  *producer = {};
  return true;
}

/// Makes a map read each view once, so that a value used twice within it counts as having one reader.
void merge_equal_inputs(Uses& uses, Step& step) {
  for (std::size_t i = step.inputs.size(); i-- > 0;) {
    const auto first = static_cast<Map::Value>(std::ranges::find(step.inputs, step.inputs[i]) - step.inputs.begin());
    const auto removed = static_cast<Map::Value>(i);
    if (first == removed) continue;
    for (Map::Instruction& instruction : map_of(step)->instructions) {
      for (Map::Value& value : instruction.operands) {
        value = value == removed ? first : value > removed ? value - 1 : value;
      }
    }
    --uses.reads[step.inputs[i].buffer->id];
    step.inputs.erase(step.inputs.begin() + removed);
  }
}

/// Moves the operation that computes the step's first input into its layer, if that is by a constant row, and its
/// operand has been rounded by the `earlier` layer.
bool absorb_input(Graph& graph, const Uses& uses, Step& step, Layer& earlier) {
  Tensor& operand = step.inputs[0];
  Step* producer = producer_of(graph, uses, step, operand);
  const Map* map = producer ? map_of(*producer) : nullptr;
  if (!map || map->instructions[0].op < Op::add || map->instructions[0].op > Op::div) return false;
  const std::optional<Tensor> source = view_as(producer->inputs[0], operand.shape);
  const std::optional<Tensor> other = view_as(producer->inputs[1], operand.shape);
  const std::optional<Tensor> row = other && other->rank() > 0 ? constant_row(*other) : std::nullopt;
  if (!source || !is_whole(*source) || !row || !earlier.always_rounds() ||
      !fold_before(*step.primitive->layer(), map->instructions[0].op, *row)) {
    return false;
  }
  operand = *source;
  step.nodes.insert(step.nodes.begin(), producer->nodes.begin(), producer->nodes.end());
  *producer = {};
  return true;
}

}  // namespace

void absorb_affine_inputs(Graph& graph) {
  const Uses uses(graph);
  const std::vector<Rounding> allowed = allowed_rounding(graph);
  // For each buffer: the step whose result it is, through elementwise steps alone, and whether one was an activation.
  struct Source {
    Primitive* step = nullptr;
    bool activated = false;
  };
  std::vector<Source> sources(graph.buffers.size());
  for (Step& step : graph.steps) {
    if (step.inputs.empty() || step.outputs.empty()) continue;
    const Source before = sources[step.inputs[0].buffer->id];
    const std::size_t result = step.outputs[0].buffer->id;
    if (const Map* map = map_of(step)) {
      const Op op = map->instructions[0].op;
      if (has_jumps(step)) continue;
      sources[result] = before.step ? before : sources[step.inputs.back().buffer->id];
      sources[result].activated = sources[result].activated || op < Op::add || op > Op::div;
    } else {
      const bool foldable = before.step && before.activated && allowed[result] == Rounding::regrouped &&
                            step.primitive->layer() && before.step->layer();
      while (foldable && absorb_input(graph, uses, step, *before.step->layer())) {
      }
      if (step.primitive->action() != Action::move) sources[result] = {step.primitive.get()};
    }
  }
  remove_dead_steps(graph);
}

void absorb_elementwise(Graph& graph) {
  const Uses uses(graph);
  const std::vector<Rounding> allowed = allowed_rounding(graph);
  for (Step& step : graph.steps) {
    const Map* map = map_of(step);
    if (!map || arity(map->instructions[0].op) > 2) continue;
    const Op op = map->instructions[0].op;
    const auto from = [&](std::size_t side) {
      return absorb(graph, uses, step, op, side, allowed[step.outputs[0].buffer->id]);
    };
    if (!from(0) && (op == Op::add || op == Op::mul)) from(1);
  }
  remove_dead_steps(graph);
}

void fuse_maps(Graph& graph) {
  Uses uses(graph);
  for (std::size_t i = graph.steps.size(); i-- > 0;) {
    Step& step = graph.steps[i];
    for (bool grew = map_of(step) != nullptr; grew;) {
      merge_equal_inputs(uses, step);
      grew = false;
      for (std::size_t input = 0; !grew && input < step.inputs.size(); ++input) {
        grew = inline_input(graph, uses, step, input);
      }
    }
  }
  remove_dead_steps(graph);
}

}  // namespace inloop::native
