// The checks of a recipe that need its models, but no columns.
#pragma once

#include <string>
#include <vector>

#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// Errors are thrown without the model's name.
void check(const Spec& spec);

inline bool is_dense(const ValueInfo& info) {
  return info.kind == ValueKind::tensor && info.type != ElementType::undefined;
}

/// Whether a new column is a formula, and not one of the model's outputs.
bool is_formula(const Model& model, const OutputSpec& output);

/// The output of that name, or the default one for none. Throws if there is no such output.
INLOOP_API std::size_t find_output(const Model& model, const std::string& name);

/// The position of `label` among an output's `labels`. Throws if it is not there.
std::size_t find_label(const ValueInfo& output, const std::vector<std::string>& labels, const std::string& label);

/// weaver's labels for an output that has none. May be empty.
std::vector<std::string> output_names(const Spec& spec);

}  // namespace inloop::detail::recipe
