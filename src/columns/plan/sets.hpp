// Deciding which inputs take a set, and which take one row of a batch.
#pragma once

#include <vector>

#include "columns/plan/feed.hpp"

namespace inloop::detail::columns {

/// Completes the layout of `feeds`, which have their features, one for each of `specs`. `outputs` are those in use.
/// Scoring the members of a set one by one would be silently wrong, so a model that leaves doubt is refused.
void choose_sets(const Model& model, const std::vector<InputSpec>& specs, Per per,
                 const std::vector<std::size_t>& outputs, std::vector<Feed>& feeds);

}  // namespace inloop::detail::columns
