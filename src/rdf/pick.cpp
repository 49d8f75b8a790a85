#include "rdf/pick.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "rdf/layout.hpp"
#include "rdf/probe.hpp"

namespace inloop::rdf {
namespace {

bool is_dense(const ValueInfo& info) { return info.kind == ValueKind::tensor && info.type != ElementType::undefined; }

bool has_length_one(const Dimension& axis) { return axis.length == 1; }

std::size_t find_output(const Model& model, const std::string& name) {
  const std::vector<ValueInfo>& outputs = model.outputs();
  const auto is_wanted = [&](const ValueInfo& info) {
    return name.empty() ? outputs.size() == 1 || (is_dense(info) && is_floating(info.type)) : info.name == name;
  };
  if (std::ranges::count_if(outputs, is_wanted) == 0 ||
      (name.empty() && std::ranges::count_if(outputs, is_wanted) > 1)) {
    fail(name.empty() ? "say which output to use" : text("there is no output ", quote(name)), "; the outputs are ",
         join(outputs, [](const ValueInfo& info) { return text(quote(info.name), " ", info); }));
  }
  return std::ranges::find_if(outputs, is_wanted) - outputs.begin();
}

/// Whether an output's dynamic first axis is a batch, and so has length 1. In doubt it is not: an RVec holds anything.
bool is_batch_axis(const ValueInfo& info, const Feeds& feeds) {
  bool has_dynamic_batch = false;
  bool is_ragged = false;
  for (const Feed& feed : feeds.feeds) {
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
std::optional<std::vector<Dimension>> row_shape(const Model& model, const Feeds& feeds, std::size_t output) {
  const ValueInfo& info = model.outputs()[output];
  std::vector<Dimension> axes = info.shape;
  if (!axes.empty() && !axes[0].is_fixed() && is_batch_axis(info, feeds)) axes[0].length = 1;
  const auto is_unexplained = [&](const Dimension& axis) {
    return !axis.is_fixed() && std::ranges::none_of(model.inputs(), [&](const ValueInfo& input) {
      return !axis.name.empty() && std::ranges::count(input.shape, axis.name, &Dimension::name) != 0;
    });
  };
  if (info.has_shape && std::ranges::none_of(axes, is_unexplained)) return axes;
  const std::optional<std::vector<Dimension>> probed = probe_shape(model, feeds, output);
  return probed || !info.has_shape ? probed : axes;
}

std::optional<std::size_t> class_index(const ValueInfo& info, const detail::OutputSpec& spec) {
  if (!spec.has_label) return spec.index == detail::unset ? std::nullopt : std::optional(spec.index);
  if (spec.index != detail::unset) fail("give either an index or a label, not both");
  const auto found = std::ranges::find(info.labels, spec.label);
  if (found != info.labels.end()) return found - info.labels.begin();
  fail("output ", quote(info.name), " has no label ", quote(spec.label),
       info.labels.empty() ? "; it has none, so give an index" : text("; its labels are ", join(info.labels, quote)));
}

[[noreturn]] void refuse_index(const Pick& pick, std::size_t index, std::int64_t classes) {
  fail("output ", quote(pick.info->name), " has ", classes, classes == 1 ? " value" : " values", ", so no index ",
       index);
}

}  // namespace

Pick plan_pick(const Model& model, const Feeds& feeds, const detail::OutputSpec& spec) {
  Pick pick;
  pick.output = find_output(model, spec.output);
  pick.info = &model.outputs()[pick.output];
  const ValueInfo& info = *pick.info;
  if (!is_dense(info)) fail("output ", quote(info.name), " is ", info, ", and only a dense tensor can be a column");

  std::optional<std::vector<Dimension>> axes = row_shape(model, feeds, pick.output);
  pick.index = class_index(info, spec);
  if (pick.index && !axes) {
    pick.axes_after_classes = 0;
  } else if (pick.index) {
    const auto last = std::ranges::find_if_not(axes->rbegin(), axes->rend(), has_length_one);
    const std::int64_t classes = last == axes->rend() ? 1 : last->length;
    if (classes >= 0 && std::cmp_greater_equal(*pick.index, classes)) refuse_index(pick, *pick.index, classes);
    if (last != axes->rend()) {
      pick.axes_after_classes = last - axes->rbegin();
      last->length = 1;
    }
  }
  const bool is_single = axes && std::ranges::all_of(*axes, has_length_one);
  pick.column = {spec.column, new_column_type(info.type, feeds.per_object || !is_single)};
  pick.copy = row_copier(info.type, pick.column.type.element);
  pick.from_bytes = static_cast<std::int64_t>(element_size(info.type));
  pick.to_bytes = static_cast<std::int64_t>(element_size(pick.column.type.element));
  return pick;
}

void Pick::store(const void* data, ElementType type, const Shape& shape, std::size_t row_axes, const Sink& sink) const {
  auto count = static_cast<std::int64_t>(shape.count());
  std::int64_t classes = 1;
  if (axes_after_classes && shape.size() > *axes_after_classes + row_axes) {
    classes = shape[shape.size() - 1 - *axes_after_classes];
  }
  if (index) {
    if (std::cmp_greater_equal(*index, classes)) refuse_index(*this, *index, classes);
    count /= classes;
  }
  if (type != info->type || (!sink.resize && count != 1)) {
    fail("output ", quote(info->name), " was taken for ", column.type.spelling, " when booking, but is ", type, shape);
  }
  void* const to = sink.resize ? sink.resize(sink.object, count) : sink.object;
  if (count == 0) return;
  copy(static_cast<const std::byte*>(data) + (index.value_or(0) * from_bytes), classes * from_bytes,
       static_cast<std::byte*>(to), to_bytes, count);
}

}  // namespace inloop::rdf
