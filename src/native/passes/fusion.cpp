// Fusing elementwise steps, into the step before them and into one another.
#include <algorithm>
#include <utility>

#include "native/ir/values.hpp"
#include "native/ir/views.hpp"
#include "native/passes/passes.hpp"
#include "native/primitives/map.hpp"

namespace inloop::native {
namespace {

Map* map_of(const Step& step) { return dynamic_cast<Map*>(step.primitive.get()); }

/// The step whose one result is exactly this operand of `reader`, if it runs whenever `reader` does.
Step* producer_of(Graph& graph, const Uses& uses, const Step& reader, const Tensor& operand) {
  const std::size_t position = uses.writer[operand.buffer->id];
  if (position == Uses::none) return nullptr;
  Step& step = graph.steps[position];
  return step.outputs.size() == 1 && step.guard == reader.guard && is_whole(operand) && is_whole(step.outputs[0])
             ? &step
             : nullptr;
}

bool absorb(Graph& graph, const Uses& uses, Step& step, Op op, std::size_t side) {
  const Tensor& operand = step.inputs[side];
  Step* producer = uses.reads[operand.buffer->id] == 1 ? producer_of(graph, uses, step, operand) : nullptr;
  if (!producer || operand.type() != step.outputs[0].type()) return false;
  const std::optional<Tensor> other =
      arity(op) == 1 ? Tensor{} : view_as(step.inputs[1 - side], producer->outputs[0].shape);
  if (!other || !producer->primitive->absorb(*producer, op, *other)) return false;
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
  Step* producer = uses.reads[operand.buffer->id] == 1 ? producer_of(graph, uses, step, operand) : nullptr;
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

/// Moves the operation that computes the step's first input into the step, if that is by a constant row.
bool absorb_input(Graph& graph, const Uses& uses, Step& step) {
  Tensor& operand = step.inputs[0];
  Step* producer = uses.reads[operand.buffer->id] == 1 ? producer_of(graph, uses, step, operand) : nullptr;
  const Map* map = producer ? map_of(*producer) : nullptr;
  if (!map || map->instructions[0].op < Op::add || map->instructions[0].op > Op::div) return false;
  const std::optional<Tensor> source = view_as(producer->inputs[0], operand.shape);
  const std::optional<Tensor> other = view_as(producer->inputs[1], operand.shape);
  const std::optional<Tensor> row = other && other->rank() > 0 ? constant_row(*other) : std::nullopt;
  if (!source || !is_whole(*source) || !row || !step.primitive->absorb_before(map->instructions[0].op, *row)) {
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
  // Whether a buffer is a product's result, and whether an activation has followed. Its values are then rounded
  // already.
  enum State : std::uint8_t { raw, summed, activated };
  std::vector<State> state(graph.buffers.size(), raw);
  for (Step& step : graph.steps) {
    if (step.inputs.empty() || step.outputs.empty()) continue;
    const State before = state[step.inputs[0].buffer->id];
    State& after = state[step.outputs[0].buffer->id];
    if (const Map* map = map_of(step)) {
      const Op op = map->instructions[0].op;
      after = std::max(before, state[step.inputs.back().buffer->id]);
      if (after == summed && (op < Op::add || op > Op::div)) after = activated;
    } else if (step.primitive->row_multiple() > 1 || before == activated) {
      while (before == activated && absorb_input(graph, uses, step)) {
      }
      after = step.primitive->only_moves() ? raw : summed;
    }
  }
  remove_dead_steps(graph);
}

void absorb_elementwise(Graph& graph) {
  const Uses uses(graph);
  for (Step& step : graph.steps) {
    const Map* map = map_of(step);
    if (!map || arity(map->instructions[0].op) > 2) continue;
    const Op op = map->instructions[0].op;
    if (!absorb(graph, uses, step, op, 0) && (op == Op::add || op == Op::mul)) absorb(graph, uses, step, op, 1);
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
