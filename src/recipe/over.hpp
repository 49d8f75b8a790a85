// Combinations and scans: their settings, and the checks that need no columns.
#pragma once

#include <string>
#include <vector>

#include "recipe/json.hpp"
#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// The kind of the setting "over": "combinations", "scan" or both, in one mapping or in a list of those.
struct Over {
  static OverSpec read(const std::string& key, const Json& value);
  static Json write(const OverSpec& over);
};

/// A new column's name for each point of the scan, if it has a parameter in braces. Otherwise none.
std::vector<std::string> names_at_points(const OverSpec& over, const std::string& column);

/// Its lines of a description.
std::string describe(const OverSpec& over);

}  // namespace inloop::detail::recipe
