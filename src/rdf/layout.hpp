// Reading from an input's shape how its columns are laid out.
#pragma once

#include "rdf/feed.hpp"

namespace inloop::rdf {

bool limits_length(const detail::InputSpec& spec);
bool reads_collection(const Feed& feed);
bool first_axis_is_dynamic(const ValueInfo& info);

/// Sets the shape of a feed that has its input and its sources, taking a first axis that may be a batch for one.
void lay_out(Feed& feed, Features features);

/// Makes a set of a feed with one column per feature. If `on_first_axis` and that axis is dynamic, the set lies along
/// it; otherwise it must have exactly one object.
void make_set(Feed& feed, bool on_first_axis);

/// Applies pad_to and truncate_to.
void limit_length(Feed& feed, const detail::InputSpec& spec);

/// Makes `mask`, which has only its input, follow `set`.
void make_mask(Feed& mask, const Feed& set, bool invert);

}  // namespace inloop::rdf
