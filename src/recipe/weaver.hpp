// The inputs of a tagger, from the preprocess.json that weaver writes beside it.
#pragma once

#include <string>

#include "recipe/json.hpp"

namespace inloop::detail::recipe {

/// The setting "columns" for that file. `variables` maps some of its variables to a column or a formula. `groups` maps
/// shell patterns of inputs to a group, or to null for the whole event's set.
INLOOP_API Json read_weaver(const std::string& path, const Json& variables, const Json& groups);

/// Gives each group to the inputs of "columns" that are no masks, and whose names match its pattern.
INLOOP_API void give_groups(Json& columns, const Json& groups);

}  // namespace inloop::detail::recipe
