// Finding the Squeeze nodes whose dynamic axes can stay until the results are published.
#include "native/lower/late_squeezes.hpp"

#include <algorithm>

#include "onnx/rows.hpp"

namespace inloop::native {

LateSqueezes::LateSqueezes(const onnx::Graph& graph) {
  const auto is_bare = [](const onnx::Node& node) {
    return node.op_type == "Squeeze" && node.domain.empty() && node.attributes.empty() && !node.outputs.empty() &&
           (node.inputs.size() == 1 || (node.inputs.size() == 2 && node.inputs[1].empty()));
  };
  if (std::ranges::none_of(graph.nodes, is_bare)) return;
  std::set<std::string_view> scalars = {""};
  for (const onnx::Tensor& tensor : graph.initializers) {
    if (tensor.shape.empty()) scalars.insert(tensor.name);
  }
  // From the outputs back: the values whose rank matters to a later node.
  std::set<std::string_view> ranked;
  for (const onnx::Node& node : graph.nodes) {
    for (const onnx::Attribute& given : node.attributes) {
      if (given.graph) return;  // It may read any value.
      const bool is_scalar =
          given.tensor ? given.tensor->shape.empty() : given.name == "value_float" || given.name == "value_int";
      if (node.op_type == "Constant" && is_scalar) scalars.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  const auto has_one_tensor = [&](const onnx::Node& node) {
    std::set<std::string_view> tensors;
    for (const std::string& name : node.inputs) {
      if (!scalars.contains(name)) tensors.insert(name);
    }
    return onnx::is_elementwise(node) && tensors.size() == 1;
  };
  const auto is_ranked = [&](const std::string& name) { return ranked.contains(name); };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool is_free = std::ranges::none_of(node->outputs, is_ranked);
    if (is_free && is_bare(*node)) nodes.insert(&*node);
    if (!is_free || !has_one_tensor(*node)) ranked.insert(node->inputs.begin(), node->inputs.end());
  }
  for (const onnx::Node& node : graph.nodes) {
    if (nodes.contains(&node) ||
        std::ranges::any_of(node.inputs, [&](const std::string& name) { return values.contains(name); })) {
      for (const std::string& name : node.outputs) {
        if (!name.empty()) values.insert(name);
      }
    }
  }
}

}  // namespace inloop::native
