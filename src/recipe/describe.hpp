// The words for a recipe's parts, which a plan uses too.
#pragma once

#include <string>

#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// The lines on what it runs over, its fold, its cut and its renames.
std::string describe_choices(const Spec& spec);
/// ", grouped by ..., padded to 8", or nothing.
std::string describe_set(const InputSpec& input);
/// ", less 2, times 0.5, within -5 and 5", or nothing.
std::string describe_scaling(const InputSpec& input, std::size_t column);
/// What stands between "is scored by" and the models: " one of", " the mean of", or nothing.
std::string describe_models(const Spec& spec);

}  // namespace inloop::detail::recipe
