// What planning needs to know of the models themselves.
#include "columns/plan/models.hpp"

#include <algorithm>

#include "columns/plan/inputs.hpp"
#include "model/model_state.hpp"

namespace inloop::detail::columns {
namespace {

bool agree(const ValueInfo& a, const ValueInfo& b) {
  return a.name == b.name && a.kind == b.kind && a.optional == b.optional && a.type == b.type &&
         a.has_shape == b.has_shape && std::ranges::equal(a.shape, b.shape, {}, &Dimension::length, &Dimension::length);
}

void check_agree(const char* what, const Model& fold, const std::vector<ValueInfo>& first,
                 const std::vector<ValueInfo>& other) {
  if (!std::ranges::equal(first, other, agree)) {
    fail("the folds' ", what, " differ: this model has ", describe(first), ", and ", printable(fold.name()), " has ",
         describe(other));
  }
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i].labels == other[i].labels) continue;
    fail("the folds' ", what, " differ: ", quote(first[i].name), " holds [", join(first[i].labels, quote),
         "] in this model, and [", join(other[i].labels, quote), "] in ", printable(fold.name()));
  }
}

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

void check_folds_agree(const std::vector<Model>& models) {
  for (const Model& fold : models) {
    check_agree("inputs", fold, models[0].inputs(), fold.inputs());
    check_agree("outputs", fold, models[0].outputs(), fold.outputs());
  }
}

bool is_deterministic(const Model& model) {
  if (model.engine() == Engine::native) return true;
  const onnx::Model parsed = onnx::reparse(ModelState::of(model).source);
  return are_deterministic(parsed.graph.nodes, parsed) &&
         std::ranges::all_of(parsed.functions,
                             [&](const onnx::Function& function) { return are_deterministic(function.nodes, parsed); });
}

}  // namespace inloop::detail::columns
