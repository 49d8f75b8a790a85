// Writing features straight into a model's input.
#pragma once

#include "columns/run/members.hpp"

namespace inloop::detail::columns {

/// For a feed that is not a set. The rows are at the level `depth`, and in ascending order.
void fill_rows(const Feed& feed, const Coordinates& rows, int depth, std::byte* to);

/// One row's set, padded to `length`.
void fill_set(const Feed& feed, const Coordinates& members, std::int64_t length, std::byte* to);

}  // namespace inloop::detail::columns
