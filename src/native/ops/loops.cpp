// Loop and Scan.
#include <algorithm>

#include "native/lower/node_reader.hpp"
#include "native/primitives/iteration.hpp"

namespace inloop::native {
namespace {

Tensor as_condition(const Tensor& x) {
  if (x.type() != ElementType::boolean) fail("a condition must be a bool, got ", x);
  return reshape(x, {});
}

/// Splits a body's outputs from `first` on into the states and the elements.
Iteration iteration_of(NodeReader& node, Tensor continues, const Tensors& outputs, std::size_t first,
                       std::size_t states) {
  if (outputs.size() < first + std::max(states, node.output_count())) fail("the body has too few outputs");
  const Tensor* const begin = outputs.data() + first;
  return {std::move(continues), {begin, begin + states}, {begin + states, outputs.data() + outputs.size()}};
}

Results loop(NodeReader& node) {
  Graph& graph = node.graph();
  const Tensor yes = graph.scalar(ElementType::boolean, 1);
  const Tensor condition = node.optional(1);
  if (!node.optional(0) && !condition) fail("it has neither a count nor a condition");
  const Dim count = node.optional(0) ? dims_of(reshape(node[0], {}))[0] : INT64_MAX;
  Tensors initial;
  for (std::size_t i = 2; i < node.input_count(); ++i) initial.push_back(node.any(i));
  const LoopBody body = [&](const Dim& index, const Tensors& states) {
    Tensors inputs = {tensor_of(graph, index), yes};
    inputs.insert(inputs.end(), states.begin(), states.end());
    const Tensors outputs = node.run_body(inputs);
    Iteration next = iteration_of(node, yes, outputs, 1, states.size());
    const Tensor continues = as_condition(outputs[0]);
    // The specification ignores the body's condition if the loop has none, and ONNX Runtime does not.
    if (!condition && known_dims(continues) != Dims{1}) fail("only its body has a condition, which is ambiguous");
    next.continues = continues;
    return next;
  };
  return repeat(graph, count, condition ? dims_of(as_condition(condition))[0] : 1, initial, body);
}

/// One entry for each of `count` tensors. The default is zeros.
std::vector<std::int64_t> list_for(NodeReader& node, const char* name, std::size_t count) {
  std::vector<std::int64_t> values = node.integers(name);
  if (values.empty()) values.resize(count);
  if (values.size() != count) fail("the attribute ", quote(name), " needs ", count, " values");
  return values;
}

Tensor reversed_if(std::int64_t direction, const Tensor& x) {
  if (direction != 0 && direction != 1) fail("a direction must be 0 or 1");
  return direction == 1 ? slice(x, 0, x.shape[0] - 1, x.shape[0], -1) : x;
}

Results scan(NodeReader& node) {
  if (node.opset() < 9) fail("the form of opset 8 is not supported");
  Tensors initial = node.all();
  const std::int64_t scanned_count = node.integer("num_scan_inputs");
  if (scanned_count < 1 || scanned_count > std::ssize(initial)) fail("num_scan_inputs is not valid");
  Tensors scanned(initial.end() - scanned_count, initial.end());
  initial.resize(initial.size() - scanned.size());
  const std::vector<std::int64_t> axes = list_for(node, "scan_input_axes", scanned.size());
  const std::vector<std::int64_t> directions = list_for(node, "scan_input_directions", scanned.size());
  for (std::size_t i = 0; i < scanned.size(); ++i) {
    Tensor& x = scanned[i];
    x = reversed_if(directions[i], move_axis(x, resolve_axis(axes[i], x.rank()), 0));
    x = with_shape(x, concatenated({scanned[0].shape[0]}, part(x.shape, 1)));
  }
  const Tensor yes = node.graph().scalar(ElementType::boolean, 1);
  const LoopBody body = [&](const Dim& index, const Tensors& states) {
    Tensors inputs = states;
    for (const Tensor& x : scanned) inputs.push_back(index_axis(x, 0, index));
    return iteration_of(node, yes, node.run_body(inputs), 0, states.size());
  };
  const Dim& count = scanned[0].shape[0];
  Tensors results = repeat(node.graph(), count, 1, initial, body);

  const std::size_t collected = results.size() - initial.size();
  const std::vector<std::int64_t> output_axes = list_for(node, "scan_output_axes", collected);
  const std::vector<std::int64_t> output_directions = list_for(node, "scan_output_directions", collected);
  for (std::size_t i = 0; i < collected; ++i) {
    Tensor& y = results[initial.size() + i];
    y.shape[0] = count;
    y = move_axis(reversed_if(output_directions[i], y), 0, resolve_axis(output_axes[i], y.rank()));
  }
  return results;
}

const Operators operators = {{"Loop", loop}, {"Scan", scan}};

}  // namespace
}  // namespace inloop::native
