// What is still needed, and for how long.
#include <algorithm>
#include <map>

#include "native/passes/passes.hpp"

namespace inloop::native {

Uses::Uses(const Graph& graph) : writer(graph.buffers.size(), none), reads(graph.buffers.size()) {
  for (std::size_t i = 0; i < graph.steps.size(); ++i) {
    for (const Tensor& input : graph.steps[i].inputs) ++reads[input.buffer->id];
    for (const Tensor& output : graph.steps[i].outputs) writer[output.buffer->id] = i;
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
  for (Step& step : graph.steps) {
    const std::size_t writer = step.inputs.empty() ? Uses::none : uses.writer[step.inputs[0].buffer->id];
    if (writer != Uses::none && graph.steps[writer].primitive->makes_zeros()) step.primitive->expect_zeros();
    step.primitive->pack(step);
  }
  for (Buffer& buffer : graph.buffers) {
    buffer.origin.reset();
    buffer.packed = {};
    if (buffer.id < uses.reads.size() && uses.reads[buffer.id] == 0) buffer.constant = {};
  }
}

std::size_t assign_blocks(Graph& graph) {
  const std::size_t end = graph.steps.size();
  std::vector<std::size_t> last_use(graph.buffers.size());
  for (std::size_t i = 0; i < end; ++i) {
    for (const Tensors* operands : {&graph.steps[i].inputs, &graph.steps[i].outputs}) {
      for (const Tensor& tensor : *operands) {
        last_use[tensor.buffer->id] = std::max(last_use[tensor.buffer->id], graph.steps[i].publishes ? end : i);
      }
    }
  }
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
