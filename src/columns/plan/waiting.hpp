// Whether events can wait to be scored together. Nobody can hear of a fault by then, so each must show beforehand.
#pragma once

#include "columns/plan/plan.hpp"

namespace inloop::detail::columns {

/// Whether nothing can fail once an event's inputs are filled, as far as that shows without a call.
bool can_wait(const Plan& plan);
/// Of a plan for batches: whether every model takes many rows at once, and runs on the shapes that it will get.
bool is_ready_for_waiting(const Plan& plan);
/// Whether filling cannot fail either, for an event whose collections agree and whose fold is in range.
bool fills_without_faults(const Plan& plan);

}  // namespace inloop::detail::columns
