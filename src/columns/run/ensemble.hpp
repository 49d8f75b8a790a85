// The mean or the median of several models' outputs.
#pragma once

#include <span>
#include <vector>

#include "columns/run/scores.hpp"

namespace inloop::detail::columns {

/// Replaces the first model's values of one pick in these rows. `members` has each model's scores, pick by pick.
/// It is computed in float64, and a NaN of any model is the result.
void combine(const Plan& plan, std::span<const std::vector<Scores>> members, std::size_t pick,
             std::span<const std::int64_t> rows, std::vector<double>& scratch);

}  // namespace inloop::detail::columns
