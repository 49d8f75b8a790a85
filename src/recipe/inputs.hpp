// Which of the user's columns go to which of the model's inputs.
#pragma once

#include <string>
#include <vector>

#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// Sets the spec's inputs and variables. `given` name either, or are one plain list, which has no name.
void place_inputs(Spec& spec, std::vector<InputSpec> given);

/// The inputs that a plain list fills: the only one, or else those that are not optional.
INLOOP_API std::vector<ValueInfo> needed_inputs(const Model& model);
/// A plain list fills inputs in order: with one column for each, or else with one for each feature.
INLOOP_API std::vector<std::vector<std::string>> share_out(const std::vector<ValueInfo>& inputs,
                                                           const std::vector<std::string>& list);
/// The product of the fixed axes, or more than `limit` if it is.
INLOOP_API std::size_t count_features(const ValueInfo& info, std::size_t limit);
/// The columns of an input that is given none.
INLOOP_API std::vector<std::string> default_columns(const ValueInfo& info);

/// Whether it has one column or formula, and no other setting.
bool is_one_column(const InputSpec& input);
INLOOP_API bool has_default(const Model& model, const std::string& input);
/// The spec's first model, or its variant in which the defaults that the spec replaces are inputs.
Model model_to_run(const Spec& spec);

/// Throws if there is no such input.
std::size_t find_input(const Model& model, const std::string& name);

/// `"x" float32[batch, 4], "mask" bool[batch, n]`
std::string describe(const std::vector<ValueInfo>& values);

}  // namespace inloop::detail::recipe
