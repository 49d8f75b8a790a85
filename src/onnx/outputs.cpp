// An ONNX file with other outputs.
#include "onnx/outputs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "onnx/limits.hpp"
#include "onnx/wire_writer.hpp"

namespace inloop::onnx {
namespace {

enum : std::uint8_t { model_graph = 7, value_name = 1, tensor_name = 8 };
enum : std::uint8_t { graph_node = 1, graph_initializer = 5, graph_input = 11, graph_output, graph_value };
enum : std::uint8_t { node_input = 1, node_output, node_attribute = 5, attribute_graph };

using Parts = std::vector<std::string_view>;

Parts parts_of(std::string_view message, std::uint32_t number) {
  Parts parts;
  for (const Field& field : Fields(message)) {
    if (field.number == number) parts.push_back(field.bytes());
  }
  return parts;
}

/// With all that its subgraphs name, which may be values of the graph around them.
void note_inputs(std::string_view node, Parts& names, int depth = 0) {
  if (depth > max_nesting) fail("graphs are nested more than ", max_nesting, " deep");
  std::ranges::copy(parts_of(node, node_input), std::back_inserter(names));
  for (const std::string_view attribute : parts_of(node, node_attribute)) {
    for (const std::string_view body : parts_of(attribute, attribute_graph)) {
      for (const std::string_view inner : parts_of(body, graph_node)) note_inputs(inner, names, depth + 1);
      for (const std::string_view output : parts_of(body, graph_output)) names.push_back(part_of(output, value_name));
    }
  }
}

std::set<std::string_view> needed_for(std::string_view graph, Parts pending) {
  std::map<std::string_view, std::string_view> makers;
  for (const std::string_view node : parts_of(graph, graph_node)) {
    for (const std::string_view output : parts_of(node, node_output)) makers[output] = node;
  }
  std::set<std::string_view> needed;
  std::set<const char*> visited;
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (name.empty() || !needed.insert(name).second || !makers.contains(name)) continue;
    if (visited.insert(makers[name].data()).second) note_inputs(makers[name], pending);
  }
  return needed;
}

std::string graph_with(std::string_view graph, const std::vector<std::string>& names) {
  std::map<std::string_view, std::string_view> declared;
  std::vector<std::string> offered;
  for (const std::string_view value : parts_of(graph, graph_value)) declared[part_of(value, value_name)] = value;
  for (const std::string_view value : parts_of(graph, graph_output)) {
    declared[part_of(value, value_name)] = value;
    offered.emplace_back(part_of(value, value_name));
  }
  std::string result;
  for (const std::string& name : names) {
    if (!declared.contains(name)) {
      fail("there is no output ", quote(name), near_name(name, offered), "; the outputs are ", listed(offered),
           ". A value within the graph serves if the file declares its type, as it does after onnx.shape_inference");
    }
    put_field(result, graph_output, declared[name]);
  }
  const std::set<std::string_view> needed = needed_for(graph, {names.begin(), names.end()});
  const auto is_needed = [&](std::string_view name) { return needed.contains(name); };
  for (const Field& field : Fields(graph)) {
    const bool stays = field.number == graph_node ? std::ranges::any_of(parts_of(field.bytes(), node_output), is_needed)
                       : field.number == graph_initializer ? is_needed(part_of(field.bytes(), tensor_name))
                       : field.number == graph_input       ? is_needed(part_of(field.bytes(), value_name))
                                                           : field.number != graph_output;
    if (stays) result += field.whole;
  }
  return result;
}

}  // namespace

std::string with_outputs(std::string_view file, const std::vector<std::string>& names) {
  std::string result;
  for (const Field& field : Fields(file)) {
    if (field.number == model_graph) {
      put_field(result, model_graph, graph_with(field.bytes(), names));
    } else {
      result += field.whole;
    }
  }
  return result;
}

}  // namespace inloop::onnx
