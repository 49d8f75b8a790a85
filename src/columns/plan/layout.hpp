// Reading from an input's shape how its columns are laid out.
#pragma once

#include "columns/plan/feed.hpp"

namespace inloop::detail::columns {

bool limits_length(const InputSpec& spec);
bool first_axis_is_dynamic(const ValueInfo& info);

/// Sets the shape of a feed that has its input and its features, taking a first axis that may be a batch for one.
void lay_out(Feed& feed, Features features);

/// Makes a set of a feed with one column per feature. If `on_first_axis` and that axis is dynamic, the set lies along
/// it; otherwise it must have exactly one object.
void make_set(Feed& feed, bool on_first_axis);

/// The last of an input's dynamic axes, unless that is its first axis.
std::optional<std::size_t> inner_open_axis(const Feed& feed);
/// Makes a set of a feed that is one row, which has the length 1 along that axis.
void repeat_along(Feed& feed, std::size_t axis);

/// Applies pad_to and truncate_to.
void limit_length(Feed& feed, const InputSpec& spec);

/// Makes `mask`, which has only its input and its constant, follow `set`.
void make_mask(Feed& mask, const Feed& set, bool invert);

}  // namespace inloop::detail::columns
