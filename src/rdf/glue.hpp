// The few lines that ROOT's interpreter compiles, because only it can make a Define of types found at run time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rdf/pick.hpp"

namespace inloop::rdf {

using Score = void (*)(const void* scorer, const Values* columns, const Sink* sinks);

/// Replaces the RNode at `node` by one that has the new columns, and keeps `scorer` alive with it. With several new
/// columns, `names` ends with that of one more, which holds them all.
using Book = void (*)(void* node, const std::shared_ptr<const void>& scorer, Score score,
                      const std::vector<std::string>& columns, const std::vector<std::string>& names);

/// Compiled once for each combination of types. The code includes none of our headers and holds no name of a user's.
Book compile_glue(const detail::Frame& frame, const std::vector<Column>& columns, const std::vector<Pick>& picks);

}  // namespace inloop::rdf
