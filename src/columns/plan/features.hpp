// From the columns of a model's inputs to their feeds, before it is known which of them are sets.
#pragma once

#include "columns/plan/plan.hpp"

namespace inloop::detail::columns {

/// `alone` has one model. Adds to the plan's formulas, groups and pinned inputs.
FedModel read_features(const Spec& alone, const Schema& schema, Plan& plan);

}  // namespace inloop::detail::columns
