// Correcting the declared type and width of a forest's scores.
#include "onnx/forest_outputs.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace inloop::onnx {
namespace {

/// What is known of a value.
struct Known {
  bool is_float32 = false;
  /// Positive if it is a table with that many columns.
  std::int64_t columns = 0;
};

constexpr auto keep_shape =
    std::to_array<std::string_view>({"Abs", "Exp", "Identity", "Log", "Neg", "Sigmoid", "Softmax"});
constexpr auto keep_type = std::to_array<std::string_view>(
    {"Concat", "Flatten", "Mean", "ReduceMean", "ReduceSum", "Reshape", "Slice", "Squeeze", "Sum", "Unsqueeze"});

std::int64_t count_columns(const Node& forest) {
  std::size_t classes = 0;
  for (const Attribute& attribute : forest.attributes) {
    if (attribute.name == "n_targets" && attribute.integers.size() == 1) return attribute.integers[0];
    if (attribute.name.starts_with("classlabels_")) classes += attribute.integers.size() + attribute.strings.size();
  }
  return static_cast<std::int64_t>(classes);
}

}  // namespace

void correct_forest_outputs(const Graph& graph, std::vector<ValueInfo>& outputs) {
  std::unordered_map<std::string_view, Known> values;
  for (const Node& node : graph.nodes) {
    if (node.inputs.empty() || node.outputs.empty()) continue;
    if (node.domain == "ai.onnx.ml" && node.op_type.starts_with("TreeEnsemble")) {
      // A classifier's first output is its label. Only the newest operator has the type of its input.
      const std::size_t scores = node.op_type == "TreeEnsembleClassifier" ? 1 : 0;
      if (scores < node.outputs.size()) {
        values[node.outputs[scores]] = {node.op_type != "TreeEnsemble", count_columns(node)};
      }
    } else if (node.domain.empty() && values.contains(node.inputs[0])) {
      const Known input = values[node.inputs[0]];
      const auto is_among = [&](const auto& types) { return std::ranges::find(types, node.op_type) != types.end(); };
      if (is_among(keep_shape)) values[node.outputs[0]] = input;
      if (is_among(keep_type)) values[node.outputs[0]] = {.is_float32 = input.is_float32};
      if (node.op_type == "Cast") values[node.outputs[0]] = {.columns = input.columns};
    }
  }
  for (ValueInfo& output : outputs) {
    const auto found = values.find(output.name);
    if (found == values.end() || output.kind != ValueKind::tensor) continue;
    const auto [is_float32, columns] = found->second;
    if (is_float32) output.type = ElementType::float32;
    const bool may_fit = output.shape.size() == 2 && (!output.shape[1].is_fixed() || output.shape[1].length == columns);
    if (columns > 0 && output.has_shape && !may_fit) {
      output.shape.resize(2);
      output.shape[1] = {.length = columns};
    }
  }
}

}  // namespace inloop::onnx
