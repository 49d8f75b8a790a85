// Deriving what callers see from what the file declares.
#include "onnx/signature.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_map>

#include "core/text.hpp"
#include "onnx/forest_outputs.hpp"
#include "onnx/labels.hpp"
#include "onnx/rows.hpp"

namespace inloop::onnx {
namespace {

std::vector<std::string> labels_of(const Node& zip_map) {
  std::vector<std::string> labels;
  for (const Attribute& attribute : zip_map.attributes) {
    if (attribute.name == "classlabels_strings") {
      labels.insert(labels.end(), attribute.strings.begin(), attribute.strings.end());
    } else if (attribute.name == "classlabels_int64s") {
      for (const std::int64_t label : attribute.integers) labels.push_back(std::to_string(label));
    }
  }
  return labels;
}

void describe_zip_maps(const Graph& graph, std::vector<ValueInfo>& outputs) {
  std::unordered_map<std::string_view, const Node*> zip_maps;
  for (const Node& node : graph.nodes) {
    if (node.inputs.size() != 1 || node.outputs.size() != 1) continue;
    if (node.op_type == "ZipMap" && node.domain == "ai.onnx.ml") {
      zip_maps[node.outputs[0]] = &node;
    } else if (node.op_type == "Identity" && node.domain.empty() && zip_maps.contains(node.inputs[0])) {
      zip_maps[node.outputs[0]] = zip_maps[node.inputs[0]];
    }
  }
  for (ValueInfo& output : outputs) {
    const auto found = zip_maps.find(output.name);
    if (found == zip_maps.end()) continue;
    output = {.name = output.name, .type = ElementType::float32, .labels = labels_of(*found->second)};
    output.shape = {{}, {.length = static_cast<std::int64_t>(output.labels.size())}};
  }
}

/// Labels that no longer fit, as after an edit of the graph, are left out.
void add_labels(const std::map<std::string, std::string>& metadata, std::vector<ValueInfo>& values) {
  for (ValueInfo& value : values) {
    const auto found = metadata.find(labels_key(value.name));
    if (found == metadata.end() || value.shape.empty()) continue;
    std::vector<std::string> labels = read_labels(found->second);
    if (std::ssize(labels) == value.shape.back().length) value.labels = std::move(labels);
  }
}

bool has_open_first_axis(const ValueInfo& info) { return !info.shape.empty() && !info.shape[0].is_fixed(); }
bool has_fixed_first_axis(const ValueInfo& info) { return !info.shape.empty() && info.shape[0].is_fixed(); }

void pin(std::vector<ValueInfo>& values, const std::map<std::string, std::int64_t>& pinned) {
  for (ValueInfo& value : values) {
    for (Dimension& axis : value.shape) {
      if (const auto found = pinned.find(axis.name); found != pinned.end()) axis.length = found->second;
    }
  }
}

}  // namespace

void check_dimensions(const std::vector<ValueInfo>& inputs, const std::map<std::string, std::int64_t>& lengths) {
  std::set<std::string> names;
  for (const ValueInfo& input : inputs) {
    for (const Dimension& axis : input.shape) {
      if (!axis.name.empty()) names.insert(axis.name);
    }
  }
  for (const auto& [name, length] : lengths) {
    if (!names.contains(name)) {
      fail("no dimension is named ", quote(name), "; the inputs have ", names.empty() ? "none" : join(names, quote));
    }
    if (length < 0) fail("dimension ", quote(name), " cannot have the length ", length);
  }
}

Signature signature(const Model& model, const std::map<std::string, std::int64_t>& pinned) {
  Signature result{.inputs = model.graph.inputs, .outputs = model.graph.outputs};
  describe_zip_maps(model.graph, result.outputs);
  correct_forest_outputs(model.graph, result.outputs);
  add_labels(model.metadata, result.inputs);
  add_labels(model.metadata, result.outputs);
  check_dimensions(result.inputs, pinned);
  pin(result.inputs, pinned);
  pin(result.outputs, pinned);
  if (may_declare_a_traced_batch(result)) {
    const std::set<std::string> with_rows = values_with_rows(model.graph, result.inputs);
    for (std::size_t i = 0; i < result.outputs.size(); ++i) {
      if (with_rows.contains(result.outputs[i].name)) open_first_axis(result, i);
    }
  }
  return result;
}

bool may_declare_a_traced_batch(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, has_open_first_axis) &&
         std::ranges::any_of(signature.outputs, has_fixed_first_axis);
}

void open_first_axis(Signature& signature, std::size_t output) {
  if (!has_fixed_first_axis(signature.outputs[output])) return;
  signature.outputs[output].shape[0] = std::ranges::find_if(signature.inputs, has_open_first_axis)->shape[0];
}

}  // namespace inloop::onnx
