// Faults of ROOT 6.36 and 6.38 that would crash a loop or corrupt its scores, as far as booking can see them.
#pragma once

#include <string>
#include <vector>

#include "inloop/rdf/columns.hpp"

namespace inloop::rdf {

/// Frame::has_column, which is safe on every frame.
bool has_column(const detail::Frame& frame, const std::string& column);

/// Throws for a fault that these columns would meet. Where a copy of a column avoids one, the copy is defined, and its
/// name replaces the column's. `owner` is the first new column.
void avoid_root_faults(const detail::Frame& frame, const std::string& owner, std::vector<std::string>& columns);

}  // namespace inloop::rdf
