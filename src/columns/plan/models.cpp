// What planning needs to know of the models themselves.
#include "columns/plan/models.hpp"

#include <algorithm>

#include "core/float_traps.hpp"
#include "core/fork.hpp"
#include "model/model_state.hpp"
#include "onnx/rows.hpp"

namespace inloop::detail::columns {
namespace {

/// A custom operator may do anything.
bool are_deterministic(const std::vector<onnx::Node>& nodes, const onnx::Model& model) {
  return std::ranges::all_of(nodes, [&](const onnx::Node& node) {
    const std::string& type = node.op_type;
    const bool is_known = node.domain.empty() || node.domain == "ai.onnx.ml" || node.domain == "com.microsoft" ||
                          std::ranges::any_of(model.functions, [&](const onnx::Function& function) {
                            return function.domain == node.domain && function.name == type;
                          });
    const bool may_train = type.ends_with("Dropout") && node.inputs.size() > 2;
    const bool draws = type.starts_with("Random") || type == "Bernoulli" || type == "Multinomial" || type == "Sampling";
    return is_known && !may_train && !draws && std::ranges::all_of(node.attributes, [&](const onnx::Attribute& given) {
             return !given.graph || are_deterministic(given.graph->nodes, model);
           });
  });
}

}  // namespace

bool has_independent_rows(const Model& model, const std::vector<std::size_t>& outputs, bool written_for_one) {
  const ModelState& state = ModelState::of(model);
  if (native::has_proved_rows(*state.program)) return true;
  const onnx::Model parsed = state.reparse();
  const std::set<std::string> with_rows = onnx::values_with_rows(parsed.graph, model.inputs());
  Signature used{.inputs = model.inputs()};
  for (const std::size_t output : outputs) used.outputs.push_back(model.outputs()[output]);
  if (std::ranges::all_of(used.outputs, [&](const ValueInfo& info) { return with_rows.contains(info.name); })) {
    return true;
  }
  const DelayFork delay;
  const HoldFloatTraps hold;
  return native::proves_rows(parsed, used, state.options, written_for_one);
}

bool quantises_dynamically(const Model& model) {
  if (model.engine() == Engine::native) return false;
  const onnx::Model parsed = ModelState::of(model).reparse();
  const auto quantises = [](const onnx::Node& node) { return node.op_type.starts_with("DynamicQuantize"); };
  return std::ranges::any_of(parsed.graph.nodes, quantises) ||
         std::ranges::any_of(parsed.functions,
                             [&](const onnx::Function& f) { return std::ranges::any_of(f.nodes, quantises); });
}

bool is_deterministic(const Model& model) {
  if (model.engine() == Engine::native) return true;
  const onnx::Model parsed = ModelState::of(model).reparse();
  return are_deterministic(parsed.graph.nodes, parsed) &&
         std::ranges::all_of(parsed.functions,
                             [&](const onnx::Function& function) { return are_deterministic(function.nodes, parsed); });
}

}  // namespace inloop::detail::columns
