// Planning the new columns: outputs, formulas of them, the best of an event, and the points of a scan.
#pragma once

#include "columns/plan/plan.hpp"

namespace inloop::detail::columns {

/// Before any formula is parsed: the outputs that the new columns read, and perhaps more.
std::vector<std::size_t> outputs_that_may_be_read(const Spec& spec);

/// Once the rows are known: sets the plan's picks, results and new columns.
void plan_results(const Schema& schema, Plan& plan);

}  // namespace inloop::detail::columns
