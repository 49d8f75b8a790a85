// The nodes that go through all the members of a collection: selections and reductions.
#pragma once

#include <vector>

#include "columns/formula/evaluate.hpp"

namespace inloop::detail::columns {

/// The positions that a selection keeps, in the coordinate's event or object. They last until it is asked of another.
const std::vector<std::int64_t>& selected(const Formula& selection, const Coordinate& coordinate);

double reduced(const Formula& reduction, const Coordinate& coordinate);

}  // namespace inloop::detail::columns
