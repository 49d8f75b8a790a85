// Whether many events can share one call.
#pragma once

#include "native/ir/graph.hpp"

namespace inloop::native {

/// Whether the first axis of every input is the graph's first root, and no step lets one index of it affect another or
/// lets its length affect any. A graph that is right for one row is then right for each of many. With `may_share`, an
/// input may instead have nothing to do with that root.
bool rows_are_independent(const Graph& graph, bool may_share = false);

}  // namespace inloop::native
