// Inputs that have an initializer as their default.
#include "onnx/defaults.hpp"

#include <string_view>
#include <unordered_set>
#include <utility>

#include "onnx/value_reader.hpp"
#include "onnx/wire.hpp"

namespace inloop::onnx {

std::vector<ValueInfo> inputs_with_defaults(const Source& source, const Model& model) {
  constexpr std::uint32_t model_graph = 7, graph_input = 11;  // Field numbers of onnx.proto.
  std::vector<ValueInfo> inputs;
  if (model.ir_version < 4) return inputs;  // Until then, every constant had to be listed as an input.
  std::unordered_set<std::string_view> constants;
  for (const Tensor& tensor : model.graph.initializers) constants.insert(tensor.name);
  for (const Field& graph : Fields(source.bytes)) {
    if (graph.number != model_graph) continue;
    for (const Field& field : Fields(graph.bytes())) {
      if (field.number != graph_input) continue;
      ValueInfo input = read_value_info(field.bytes());
      const bool is_dense = input.kind == ValueKind::tensor && !input.optional;
      if (constants.erase(input.name) != 0 && is_dense) inputs.push_back(std::move(input));
    }
  }
  return inputs;
}

}  // namespace inloop::onnx
