// What planning needs to know of the models themselves.
#pragma once

#include <vector>

#include "inloop/model.hpp"

namespace inloop::detail::columns {

/// Whether it can be proved, on whichever engine the model runs, that each row of these outputs depends on that row of
/// the inputs alone. With `written_for_one`, the model is known to take only one row at a time.
bool has_independent_rows(const Model& model, const std::vector<std::size_t>& outputs, bool written_for_one = false);

/// Whether the model rounds its values to integers with a scale that it takes from all the rows of a call.
bool quantises_dynamically(const Model& model);

/// Whether equal inputs are known to give equal outputs.
bool is_deterministic(const Model& model);

}  // namespace inloop::detail::columns
