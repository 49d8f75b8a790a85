// Faults of ROOT that would crash a loop or corrupt its scores, as far as booking can see them.
#pragma once

#include <string>
#include <vector>

#include "columns/scorer.hpp"
#include "inloop/rdf/frame.hpp"

namespace inloop::rdf {

/// Frame::has_column, which is safe on every frame.
bool has_column(const detail::Frame& frame, const std::string& column);

/// The columns of the dataset that these are computed from. Throws for a fault that reading them would meet.
std::vector<std::string> checked_sources(const detail::Frame& frame,
                                         const std::vector<inloop::detail::columns::Column>& columns);

/// Where a copy of a column avoids a fault, the copy is defined, and its name replaces the column's. `owner` is the
/// first new column.
void copy_where_needed(const detail::Frame& frame, const std::string& owner, std::vector<std::string>& columns);

}  // namespace inloop::rdf
