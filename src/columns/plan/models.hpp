// What planning needs to know of the models themselves.
#pragma once

#include <vector>

#include "inloop/model.hpp"

namespace inloop::detail::columns {

/// Throws unless every fold takes and gives what the first does.
void check_folds_agree(const std::vector<Model>& models);

/// Whether equal inputs are known to give equal outputs.
bool is_deterministic(const Model& model);

}  // namespace inloop::detail::columns
