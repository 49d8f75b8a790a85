// Which of the user's columns go to which of the model's inputs.
#pragma once

#include <vector>

#include "columns/formula/parse.hpp"

namespace inloop::detail::columns {

struct NamedInputs {
  std::vector<InputSpec> specs;  ///< One for each input that is filled, in the model's order.
  Renames renames;               ///< For the variables of the model's file.
};

NamedInputs name_inputs(const Model& model, const std::vector<InputSpec>& given);

/// Throws if there is no such input.
std::size_t find_input(const Model& model, const std::string& name);

/// `"x" float32[batch, 4], "mask" bool[batch, n]`
std::string describe(const std::vector<ValueInfo>& values);

}  // namespace inloop::detail::columns
