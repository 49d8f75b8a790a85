// How one of the model's outputs fills a new column.
#include "columns/plan/pick.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "columns/plan/layout.hpp"
#include "columns/plan/trial.hpp"
#include "core/element.hpp"
#include "recipe/checks.hpp"

namespace inloop::detail::columns {
namespace {

bool has_length_one(const Dimension& axis) { return axis.length == 1; }

/// Whether an output's dynamic first axis is a batch, and so has length 1. In doubt it is not: an RVec holds anything.
bool is_batch_axis(const ValueInfo& info, const std::vector<Feed>& feeds) {
  bool has_dynamic_batch = false;
  bool is_ragged = false;
  for (const Feed& feed : feeds) {
    if (first_axis_is_dynamic(*feed.info)) {
      if (!feed.has_batch_axis) return false;
      has_dynamic_batch = true;
    }
    if (!feed.ragged_axis) continue;
    is_ragged = true;
    const std::string& name = info.shape[0].name;
    if (feed.info->has_shape && !name.empty() && feed.info->shape[*feed.ragged_axis].name == name) return false;
  }
  return has_dynamic_batch || (!is_ragged && info.shape.size() > 1);
}

/// The output's shape for one row; nothing if it is not known.
std::optional<std::vector<Dimension>> row_shape(const Model& model, const std::vector<Feed>& feeds,
                                                std::size_t output) {
  const ValueInfo& info = model.outputs()[output];
  std::vector<Dimension> axes = info.shape;
  if (!axes.empty() && !axes[0].is_fixed() && is_batch_axis(info, feeds)) axes[0].length = 1;
  const auto is_unexplained = [&](const Dimension& axis) {
    return !axis.is_fixed() && std::ranges::none_of(feeds, [&](const Feed& feed) {
      return !axis.name.empty() && std::ranges::count(feed.info->shape, axis.name, &Dimension::name) != 0;
    });
  };
  if (info.has_shape && std::ranges::none_of(axes, is_unexplained)) return axes;
  const std::optional<std::vector<Dimension>> probed = probe_shape(model, feeds, output);
  return probed || !info.has_shape ? probed : axes;
}

std::optional<std::size_t> class_index(const Pick& pick, const OutputSpec& spec) {
  if (spec.label) return recipe::find_label(*pick.info, pick.labels, *spec.label);
  return spec.index == unset ? std::nullopt : std::optional(spec.index);
}

[[noreturn]] void refuse_index(const Pick& pick, std::size_t index, std::int64_t classes) {
  fail("output ", quote(pick.info->name), " has ", classes, classes == 1 ? " value" : " values", ", so no index ",
       index);
}

/// Finds the axis of classes, and gives it the length 1. It is the last, but for axes of length 1 after a fixed one.
void keep_one_class(Pick& pick, std::vector<Dimension>& axes) {
  auto last = std::ranges::find_if_not(axes.rbegin(), axes.rend(), has_length_one);
  if (last != axes.rend() && !last->is_fixed()) last = axes.rbegin();
  const std::int64_t classes = last == axes.rend() ? 1 : last->length;
  if (classes >= 0 && std::cmp_greater_equal(*pick.index, classes)) refuse_index(pick, *pick.index, classes);
  if (last == axes.rend()) return;
  pick.axes_after_classes = last - axes.rbegin();
  last->length = 1;
}

/// Sets the shape of a row's values, and the set that they follow.
void shape_column(Pick& pick, std::vector<Dimension> axes, const std::vector<Feed>& feeds) {
  if (!axes.empty() && has_length_one(axes[0])) axes.erase(axes.begin());
  const auto fixed = std::ranges::find_if_not(axes.rbegin(), axes.rend(), &Dimension::is_fixed).base();
  pick.column.ragged = fixed != axes.begin();
  if (!std::all_of(fixed, axes.end(), has_length_one)) {
    std::for_each(fixed, axes.end(), [&](const Dimension& axis) { pick.column.shape.push_back(axis.length); });
  }
  if (!pick.column.ragged || !std::all_of(axes.begin(), fixed - 1, std::mem_fn(&Dimension::is_fixed))) return;
  std::for_each(axes.begin(), fixed - 1, [&](const Dimension& axis) {
    if (axis.length > 1) pick.column.outer.push_back(axis.length);
  });
  const std::string& name = (fixed - 1)->name;
  for (std::size_t i = 0; i < feeds.size() && !pick.follows; ++i) {
    const Feed& feed = feeds[i];
    const auto is_alike = [&](const Feed& other) { return !other.ragged_axis || other.members == feed.members; };
    if (!feed.ragged_axis) continue;
    const bool is_named = feed.info->has_shape && !name.empty() && feed.info->shape[*feed.ragged_axis].name == name;
    if (is_named || std::ranges::all_of(feeds, is_alike)) pick.follows = i;
  }
}

}  // namespace

Pick plan_pick(const Model& model, const std::vector<Feed>& feeds, const OutputSpec& spec,
               const std::vector<std::string>& names) {
  Pick pick;
  pick.output = recipe::find_output(model, spec.output);
  pick.info = &model.outputs()[pick.output];
  const ValueInfo& info = *pick.info;

  std::optional<std::vector<Dimension>> axes = row_shape(model, feeds, pick.output);
  pick.labels = info.labels;
  if (pick.labels.empty() && axes) {
    const auto classes = std::ranges::find_if_not(axes->rbegin(), axes->rend(), has_length_one);
    if ((classes == axes->rend() ? 1 : classes->length) == std::ssize(names)) pick.labels = names;
  }
  pick.index = class_index(pick, spec);
  if (pick.index && axes) keep_one_class(pick, *axes);
  if (pick.index && !axes) pick.axes_after_classes = 0;
  pick.column.name = spec.column;
  pick.column.element = is_floating(info.type) && info.type != ElementType::float64 ? ElementType::float32 : info.type;
  pick.column.ragged = !axes;
  if (axes) shape_column(pick, *axes, feeds);
  pick.is_single = !pick.column.ragged && pick.column.shape.empty();
  pick.copy = row_copier(info.type, pick.column.element);
  pick.repeat = row_copier(pick.column.element, pick.column.element);
  pick.from_bytes = static_cast<std::int64_t>(element_size(info.type));
  pick.to_bytes = static_cast<std::int64_t>(element_size(pick.column.element));
  return pick;
}

Element otherwise_as(ElementType type, double value, const std::string& what) {
  Element element = {};
  if (is_floating(type)) {
    row_copier(ElementType::float64, type)(reinterpret_cast<std::byte*>(&value), 0, element.data(), 0, 1);
  } else if (type != ElementType::string) {
    if (value != std::trunc(value) || std::abs(value) > 0x1p53) {
      fail(what, ", so otherwise must be an integer, not ", to_text(value));
    }
    auto integer = static_cast<std::int64_t>(value);
    naming(what + ", so it cannot hold otherwise", [&] {
      row_copier(ElementType::int64, type)(reinterpret_cast<std::byte*>(&integer), 0, element.data(), 0, 1);
    });
  }
  return element;
}

Pick::Values Pick::find_values(const AnyTensor& result, std::int64_t rows) const {
  const Shape& shape = result.shape;
  auto count = static_cast<std::int64_t>(shape.count());
  if (count == rows && !index && result.type == info->type) {
    return {static_cast<std::byte*>(result.data), from_bytes, 1};
  }
  std::int64_t classes = 1;
  // The first axis of several rows counts them, and is never their classes.
  if (axes_after_classes && shape.size() > *axes_after_classes + (rows > 1 ? 1 : 0)) {
    classes = shape[shape.size() - 1 - *axes_after_classes];
  }
  if (index && std::cmp_greater_equal(*index, classes)) refuse_index(*this, *index, classes);
  count /= classes * rows;
  if (result.type != info->type || (is_single && count != 1)) {
    fail("output ", quote(info->name), " was taken for ", is_single ? "one " : "", info->type, " when booking, but is ",
         result.type, shape);
  }
  const std::int64_t first = count == 0 ? 0 : static_cast<std::int64_t>(index.value_or(0));
  return {static_cast<std::byte*>(result.data) + (first * from_bytes), classes * from_bytes, count};
}

}  // namespace inloop::detail::columns
