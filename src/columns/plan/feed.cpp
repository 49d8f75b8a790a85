// How columns fill one of the model's inputs.
#include "columns/plan/feed.hpp"

#include "core/text.hpp"

namespace inloop::detail::columns {

Lengths Feed::lengths_at(int level) const {
  Lengths all;
  for (const Feature& feature : features) std::ranges::copy(feature.node->lengths[level - 1], std::back_inserter(all));
  Lengths distinct;
  merge(distinct, all);
  return distinct;
}

Shape Feed::shape_for(std::int64_t length) const {
  if (ragged_axis ? length % unit != 0 : length != unit) {
    const auto name = [](const Feature& feature) { return quote(feature.text); };
    fail("input ", quote(info->name), " expects ", *info, ", so ",
         mask_of.empty() ? join(features, name) : quote(mask_of), " must have ", ragged_axis ? "a multiple of " : "",
         unit, unit == 1 ? " value" : " values", ", not ", length,
         ragged_axis ? "" : " (nothing is padded or truncated without pad_to or truncate_to)");
  }
  Shape result = shape;
  if (ragged_axis) result[*ragged_axis] = length / unit;
  return result;
}

}  // namespace inloop::detail::columns
