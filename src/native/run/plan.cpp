// A compiled model.
#include "native/run/plan.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "core/fork.hpp"
#include "native/passes/passes.hpp"

namespace inloop::native {

namespace {

/// Keeps the largest of the demands of one block that are multiples of one term.
void merge_demands(std::vector<Plan::MemoryDemand>& demands) {
  const auto kind = [](const Plan::MemoryDemand& demand) {
    return std::tuple(demand.roots == no_root, demand.block, demand.elements.reg, demand.guard.reg, demand.guard.factor,
                      demand.elements.factor < 0);
  };
  const auto bytes = [](const Plan::MemoryDemand& demand) {
    return std::abs(static_cast<double>(demand.elements.factor)) * static_cast<double>(demand.element_bytes);
  };
  std::ranges::sort(demands, {},
                    [&](const Plan::MemoryDemand& demand) { return std::pair(kind(demand), -bytes(demand)); });
  demands.erase(std::ranges::unique(demands, {}, kind).begin(), demands.end());
}

}  // namespace

Plan::Plan(std::unique_ptr<Graph> lowered, std::size_t max_bytes)
    : graph(std::move(lowered)), max_workspace_bytes(max_bytes) {
  for (const auto pass : {remove_dead_steps, choose_integers, absorb_affine_inputs, absorb_elementwise, fuse_maps,
                          fuse_attention, find_zeros, pad_rows, chain_small_layers, pack_steps}) {
    pass(*graph);
  }
  blocks = assign_blocks(*graph);
  std::vector<bool> has_source(graph->dims.registers());
  for (std::size_t input = 0; input < graph->inputs.size(); ++input) {
    const Dims& shape = graph->inputs[input].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].known() || has_source[shape[axis].reg]) continue;
      has_source[shape[axis].reg] = true;
      sources.push_back({input, axis, shape[axis]});
    }
  }
  divide_into_stages();
}

void Plan::divide_into_stages() {
  std::vector<bool> used(graph->dims.registers());
  const auto use = [&](const Dim& dim) { used[dim.reg] = true; };
  stages.emplace_back();
  for (const Step& step : graph->steps) {
    std::uint64_t& roots = step_roots.emplace_back(no_root);
    for_each_dim(step, [&](const Dim& dim) {
      use(dim);
      roots |= dim.roots();
    });
    has_guards = has_guards || step.guard != 1;
    const Buffer* last = nullptr;
    for (const Tensor& output : step.outputs) {
      const Buffer& buffer = *output.buffer;
      if (std::exchange(last, &buffer) == &buffer) continue;
      use(buffer.size);
      stages.back().demands.push_back({buffer.size, step.guard, no_root | buffer.size.roots() | step.guard.roots(),
                                       static_cast<std::size_t>(buffer.element_bytes), buffer.block});
    }
    stages.back().end_step = step_roots.size();
    if (!step.defines.empty()) stages.push_back({.first_step = step_roots.size(), .end_step = step_roots.size()});
  }
  for (Stage& stage : stages) merge_demands(stage.demands);
  for (const Check& check : graph->checks) {
    use(check.holds);
    for (const Dims& shown : check.shown) std::ranges::for_each(shown, use);
    stages[check.holds.known() ? 0 : check.holds.term->stage].checks.push_back(&check);
  }
  for (const Term& term : std::views::reverse(graph->dims.terms())) {
    if (used[term.reg]) std::ranges::for_each(term.args, use);
  }
  for (const Term& term : graph->dims.terms()) {
    if (used[term.reg] && term.kind != Term::Kind::root) stages[term.stage].terms.push_back(&term);
  }
}

const Plan& Plan::fallback() const {
  const DelayFork delay;
  const std::scoped_lock lock(fallback_mutex_);
  if (!fallback_) fallback_ = compile_fallback();
  return *fallback_;
}

std::vector<PlanStep> Plan::plan() const {
  const Uses uses(*graph);
  const auto add_once = [](auto& list, const auto& item) {
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  };
  std::vector<PlanStep> result;
  for (const Step& step : graph->steps) {
    PlanStep& shown = result.emplace_back(step.primitive->describe());
    if (step.defines.empty()) {
      Tensor made = step.publishes ? step.inputs[0] : step.outputs[0];
      // The outputs of a concatenation are its pieces.
      if (step.outputs.size() > 1 && step.primitive->action() == Action::move) made.shape = {made.buffer->size};
      shown.description += text(" -> ", made);
    }
    if (step.guard != 1) shown.description += ", in a branch";
    for (const std::size_t node : step.nodes) {
      if (node != 0) add_once(shown.nodes, graph->labels[node]);
    }
    for (const Tensor& input : step.inputs) {
      if (input.buffer->input) add_once(shown.inputs, *input.buffer->input);
      if (uses.writer[input.buffer->id] != Uses::none) add_once(shown.after, uses.writer[input.buffer->id]);
    }
  }
  return result;
}

}  // namespace inloop::native
