// The words for a recipe's parts, which a plan uses too.
#pragma once

#include <string>

#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// The lines on its fold, its cut and its renames.
std::string describe_choices(const Spec& spec);
/// ", grouped by ..., padded to 8", or nothing.
std::string describe_set(const InputSpec& input);
/// ", less 2, times 0.5, within -5 and 5"
std::string describe(const Scaling& scaling);

}  // namespace inloop::detail::recipe
