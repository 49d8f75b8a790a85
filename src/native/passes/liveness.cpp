// What is still needed, and for how long.
#include <algorithm>
#include <map>

#include "native/ir/views.hpp"
#include "native/passes/passes.hpp"
#include "native/primitives/layer.hpp"

namespace inloop::native {
namespace {

/// For each buffer, the last step that needs it.
std::vector<std::size_t> last_uses(const Graph& graph) {
  const Uses uses(graph);
  std::vector<std::size_t> last(graph.buffers.size());
  std::vector<std::size_t> stage_starts = {0};
  for (std::size_t i = 0; i < graph.steps.size(); ++i) {
    const Step& step = graph.steps[i];
    for (const Tensors* operands : {&step.inputs, &step.outputs, &step.borrowed}) {
      for (const Tensor& tensor : *operands) {
        last[tensor.buffer->id] = std::max(last[tensor.buffer->id], step.publishes ? graph.steps.size() : i);
      }
    }
    if (!step.defines.empty()) stage_starts.push_back(i + 1);
    if (!step.repeats_from) continue;
    // What a loop reads from outside, it reads again in the next iteration.
    const std::size_t first = stage_starts[*step.repeats_from];
    for (std::size_t inner = first; inner < i; ++inner) {
      for (const Tensor& input : graph.steps[inner].inputs) {
        if (uses.writer[input.buffer->id] < first) last[input.buffer->id] = std::max(last[input.buffer->id], i);
      }
    }
  }
  return last;
}

}  // namespace

Uses::Uses(const Graph& graph) : writer(graph.buffers.size(), none), reads(graph.buffers.size()) {
  for (std::size_t i = 0; i < graph.steps.size(); ++i) {
    for (const Tensor& input : graph.steps[i].inputs) ++reads[input.buffer->id];
    for (const Tensor& output : graph.steps[i].outputs) writer[output.buffer->id] = i;
  }
}

Step* producer_of(Graph& graph, const Uses& uses, const Step& reader, const Tensor& operand) {
  const std::size_t position = uses.writer[operand.buffer->id];
  if (position == Uses::none || uses.reads[operand.buffer->id] != 1) return nullptr;
  Step& step = graph.steps[position];
  const auto is_result = [](const Tensor& output) { return !output.buffer->scratch; };
  const bool has_one_result = std::ranges::count_if(step.outputs, is_result) == 1;
  return has_one_result && step.guard == reader.guard && is_whole(operand) && is_whole(step.outputs[0]) ? &step
                                                                                                        : nullptr;
}

void find_zeros(Graph& graph) {
  const Uses uses(graph);
  for (const Step& step : graph.steps) {
    Layer* const layer = step.primitive->layer();
    // No kernel skips the zeros of a window that lies in several pieces.
    const bool has_whole_rows = layer && step.inputs[0].rank() == step.parallel_axes + 1;
    const std::size_t writer = has_whole_rows ? uses.writer[step.inputs[0].buffer->id] : Uses::none;
    if (writer != Uses::none) layer->usage.many_zeros = graph.steps[writer].primitive->makes_zeros();
  }
}

void remove_dead_steps(Graph& graph) {
  std::vector<bool> needed(graph.buffers.size());
  const auto is_needed = [&](const Tensor& tensor) { return needed[tensor.buffer->id]; };
  for (std::size_t i = graph.steps.size(); i-- > 0;) {
    Step& step = graph.steps[i];
    if (!step.publishes && step.defines.empty() && std::ranges::none_of(step.outputs, is_needed)) step = {};
    for (const Tensor& input : step.inputs) needed[input.buffer->id] = true;
  }
  std::erase_if(graph.steps, [](const Step& step) { return !step.primitive; });
}

void pack_steps(Graph& graph) {
  const Uses uses(graph);
  for (Step& step : graph.steps) step.primitive->pack(step);
  for (Buffer& buffer : graph.buffers) {
    buffer.origin.reset();
    buffer.packed = {};
    if (buffer.id < uses.reads.size() && uses.reads[buffer.id] == 0) buffer.constant = {};
  }
}

std::size_t assign_blocks(Graph& graph) {
  const std::size_t end = graph.steps.size();
  const std::vector<std::size_t> last_use = last_uses(graph);
  std::vector<double> bytes(graph.inputs.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) graph.inputs[i].buffer->block = i;

  std::multimap<double, std::size_t> free;
  std::vector<std::vector<std::size_t>> freed_after(end + 1);
  std::vector<bool> assigned(graph.buffers.size());
  for (std::size_t i = 0; i < end; ++i) {
    for (const Tensor& output : graph.steps[i].outputs) {
      Buffer& buffer = *output.buffer;
      if (assigned[buffer.id]) continue;
      assigned[buffer.id] = true;
      const double wanted = buffer.size.hint() * static_cast<double>(buffer.element_bytes);
      if (free.empty()) {
        free.emplace(0, bytes.size());
        bytes.push_back(0);
      }
      // The smallest that is likely to fit, or else the largest.
      auto fitting = free.lower_bound(wanted);
      if (fitting == free.end()) --fitting;
      buffer.block = fitting->second;
      free.erase(fitting);
      bytes[buffer.block] = std::max(bytes[buffer.block], wanted);
      freed_after[last_use[buffer.id]].push_back(buffer.block);
    }
    for (const std::size_t block : freed_after[i]) free.emplace(bytes[block], block);
  }
  return bytes.size();
}

}  // namespace inloop::native
