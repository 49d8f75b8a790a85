// Reading from an input's shape how its columns are laid out.
#include "columns/plan/layout.hpp"

#include <algorithm>
#include <cmath>

#include "core/element.hpp"

namespace inloop::detail::columns {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Feed& feed, const Parts&... parts) {
  fail("input ", quote(feed.info->name), " expects ", *feed.info, parts...);
}

/// The number of elements in the axes from `first` on; -1 if that overflows.
std::int64_t product(const Shape& shape, std::size_t first = 0) {
  std::int64_t result = 1;
  for (std::size_t axis = first; axis < shape.size(); ++axis) {
    if (__builtin_mul_overflow(result, shape[axis], &result)) return -1;
  }
  return result;
}

/// Sets `shape` and `has_batch_axis`, and returns the dynamic axis that remains, if there is one.
std::optional<std::size_t> read_axes(Feed& feed, std::int64_t columns, Features features) {
  const std::vector<Dimension> axes = feed.info->has_shape ? feed.info->shape : std::vector<Dimension>(2);
  const bool is_vector = axes.size() == 1 && columns > 1;
  feed.has_batch_axis = !axes.empty() && !is_vector && (!axes[0].is_fixed() || axes[0].length == 1);
  std::vector<std::size_t> open;
  for (const Dimension& axis : axes) {
    if (!axis.is_fixed() && !(feed.has_batch_axis && feed.shape.empty())) open.push_back(feed.shape.size());
    feed.shape.push_back(axis.is_fixed() ? axis.length : 1);
  }
  if (open.size() == 2 && features != Features::automatic) {
    if (features == Features::last) std::swap(open[0], open[1]);
    feed.shape[open[0]] = columns;
    return open[1];
  }
  if (open.size() > 1) {
    refuse(feed, ", which has several ragged axes; pin all but one with the option \"dimensions\"",
           open.size() == 2 ? ", or say whether the features are first or last" : "");
  }
  return open.empty() ? std::nullopt : std::optional(open[0]);
}

/// For a set of fixed length. Returns `Features::automatic` if neither end of the shape has that many features.
Features find_features(const Feed& feed, std::int64_t columns, Features asked) {
  std::vector<std::int64_t> lengths;
  std::ranges::copy_if(feed.shape, std::back_inserter(lengths), [](std::int64_t length) { return length != 1; });
  if (lengths.size() < 2) return Features::automatic;
  const bool first = lengths.front() == columns && asked != Features::last;
  const bool last = lengths.back() == columns && asked != Features::first;
  if (first && last) refuse(feed, ", so say whether its ", columns, " features are first or last");
  if (first) return Features::first;
  return last ? Features::last : Features::automatic;
}

void lay_out(Feed& feed, std::int64_t columns, bool has_collection, Features features) {
  const std::optional<std::size_t> open = read_axes(feed, columns, features);
  const std::int64_t fixed = product(feed.shape);
  if (open && has_collection && fixed == columns) {
    feed.is_set = true;
    feed.ragged_axis = open;
    feed.inner = product(feed.shape, *open);
    if (features != Features::automatic && feed.inner != (features == Features::first ? 1 : columns)) {
      refuse(feed, ", whose features are not ", features == Features::first ? "first" : "last");
    }
  } else if (open && fixed == 1) {
    feed.shape[*open] = columns;
  } else if (fixed == columns) {
    return;
  } else if (has_collection && columns == 1 && fixed > 0) {
    feed.is_set = true;
    feed.ragged_axis = open;
    feed.unit = fixed;
  } else {
    const Features found = has_collection && !open ? find_features(feed, columns, features) : Features::automatic;
    if (found == Features::automatic || fixed <= 0) {
      refuse(feed, ", which has ", fixed, fixed == 1 ? " feature" : " features", ", but got ", columns,
             columns == 1 ? " column" : " columns");
    }
    feed.is_set = true;
    feed.unit = fixed / columns;
    feed.inner = found == Features::first ? 1 : columns;
  }
}

Element element_of(const Feed& feed, double value) {
  Element element = {};
  const ElementType type = feed.type;
  if (is_floating(type)) {
    row_copier(ElementType::float64, type)(reinterpret_cast<const std::byte*>(&value), 0, element.data(), 0, 1);
    return element;
  }
  if (value != std::trunc(value) || std::abs(value) > 0x1p53) {
    refuse(feed, ", which cannot be padded with ", to_text(value));
  }
  const auto integer = static_cast<std::int64_t>(value);
  row_copier(ElementType::int64, type)(reinterpret_cast<const std::byte*>(&integer), 0, element.data(), 0, 1);
  return element;
}

}  // namespace

bool limits_length(const InputSpec& spec) { return spec.pad_to != unset || spec.truncate_to != unset; }

bool first_axis_is_dynamic(const ValueInfo& info) {
  return !info.has_shape || (!info.shape.empty() && !info.shape[0].is_fixed());
}

void lay_out(Feed& feed, Features features) { lay_out(feed, std::ssize(feed.features), feed.depth > 0, features); }

void make_set(Feed& feed, bool on_first_axis) {
  feed.is_set = true;
  feed.inner = product(feed.shape);
  if (on_first_axis && feed.has_batch_axis && first_axis_is_dynamic(*feed.info)) {
    feed.has_batch_axis = false;
    feed.ragged_axis = 0;
  }
}

void limit_length(Feed& feed, const InputSpec& spec) {
  const std::size_t values = spec.pad_values.size();
  if (!limits_length(spec)) return;
  if (!feed.is_set) refuse(feed, ", and has no collection to pad or truncate");
  if (feed.ragged_axis && feed.unit != 1) refuse(feed, ", and needs one column per feature to be padded or truncated");
  for (const std::size_t length : {spec.pad_to, spec.truncate_to}) {
    if (length != unset && !feed.ragged_axis && std::cmp_not_equal(length, feed.unit)) {
      refuse(feed, ", so it can be padded or truncated only to ", feed.unit, ", not to ", length);
    }
  }
  if (spec.pad_to != unset) feed.min_length = static_cast<std::int64_t>(spec.pad_to);
  if (spec.truncate_to != unset) feed.max_length = static_cast<std::int64_t>(spec.truncate_to);
  for (std::size_t i = 0; values != 0 && spec.pad_to != unset && i < feed.features.size(); ++i) {
    feed.features[i].padding = element_of(feed, spec.pad_values[std::min(i, values - 1)]);
  }
}

std::optional<std::size_t> inner_open_axis(const Feed& feed) {
  const std::vector<Dimension>& axes = feed.info->shape;
  const auto open = std::ranges::find_if_not(axes.rbegin(), axes.rend(), &Dimension::is_fixed);
  if (open == axes.rend() || open + 1 == axes.rend()) return std::nullopt;
  return axes.rend() - open - 1;
}

void repeat_along(Feed& feed, std::size_t axis) {
  feed.is_set = true;
  feed.ragged_axis = axis;
  feed.inner = product(feed.shape, axis);
}

void make_mask(Feed& mask, const Feed& set, bool invert) {
  const auto refuse_length = [&] {
    refuse(mask, ", which is not one value for each object of ", quote(set.info->name));
  };
  const std::optional<std::size_t> open = inner_open_axis(set);
  if (!set.is_set && set.mask_of.empty() && (open || set.shape.size() > 2)) {
    // Scalars fill the set, so all its members are there.
    const auto is_wide = [](const Dimension& axis) { return axis.length > 1; };
    if (inner_open_axis(mask) && std::ranges::any_of(mask.info->shape, is_wide)) refuse_length();
    std::int64_t members = open ? set.shape[*open] : 1;
    for (const Dimension& axis : mask.info->shape) members = open ? members : std::max(members, axis.length);
    mask.features.resize(std::min<std::int64_t>(members, std::ssize(set.features)), Feature(mask.features[0]));
    return lay_out(mask, std::ssize(mask.features), false, Features::automatic);
  }
  if (!set.is_set || !set.mask_of.empty() || (set.ragged_axis && set.unit != 1)) {
    fail("input ", quote(mask.info->name), " is to be the mask of ", quote(set.info->name),
         ", which is not a set with one column per feature");
  }
  lay_out(mask, 1, true, Features::automatic);
  if (!mask.is_set) make_set(mask, set.ragged_axis == 0);
  if (mask.ragged_axis ? mask.unit != 1 : !set.ragged_axis && mask.unit != set.unit) refuse_length();
  mask.depth = set.depth;
  mask.members = set.members;
  mask.min_length = set.min_length;
  mask.max_length = set.max_length;
  mask.features[0].padding = element_of(mask, invert ? 1 : 0);
}

}  // namespace inloop::detail::columns
