// Which of the user's columns go to which of the model's inputs.
#pragma once

#include <vector>

#include "columns/plan/variables.hpp"

namespace inloop::detail::columns {

/// Empty unless `given` names variables of the model's file, and not its inputs.
Renames renames_in(const Model& model, const std::vector<InputSpec>& given);

/// One for each input that is filled, in the model's order.
std::vector<InputSpec> name_inputs(const Model& model, const std::vector<InputSpec>& given, Variables& variables);

/// Throws if there is no such input.
std::size_t find_input(const Model& model, const std::string& name);

/// `"x" float32[batch, 4], "mask" bool[batch, n]`
std::string describe(const std::vector<ValueInfo>& values);

}  // namespace inloop::detail::columns
