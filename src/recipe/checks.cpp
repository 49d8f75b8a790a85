// The checks of a recipe that need its models, but no columns.
#include "recipe/checks.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/element.hpp"
#include "core/text.hpp"
#include "recipe/inputs.hpp"
#include "recipe/models.hpp"
#include "recipe/over.hpp"

namespace inloop::detail::recipe {
namespace {

/// Each lets a formula nest as deep again.
constexpr std::size_t max_renames = 8;

void check_input(const Model& model, const InputSpec& spec) {
  const ValueInfo& info = model.inputs()[find_input(model, spec.name)];
  const auto refuse = [&](const auto&... why) { fail("input ", quote(info.name), " expects ", info, why...); };
  if (info.kind != ValueKind::tensor) refuse(", and columns can fill only dense tensors");
  if (spec.pad_to != unset && spec.truncate_to != unset && spec.pad_to > spec.truncate_to) {
    refuse(", and its pad_to is more than its truncate_to");
  }
  if (info.type == ElementType::string && (spec.pad_to != unset || !spec.mask_of.empty() || !spec.scalings.empty())) {
    refuse(", and strings cannot be padded, scaled or a mask");
  }
  if (!spec.mask_of.empty()) {
    find_input(model, spec.mask_of);
    if (!spec.columns.empty()) refuse(", and cannot both have columns and be a mask");
  }
  const std::size_t columns = spec.are_defaults ? std::max<std::size_t>(info.labels.size(), 1) : spec.columns.size();
  if (spec.pad_values.size() > 1 && spec.pad_values.size() != columns) {
    refuse(", and got ", spec.pad_values.size(), " pad values for ", columns, " columns");
  }
  for (const auto& [what, values] : {std::pair("mean", &spec.means), std::pair("std", &spec.deviations)}) {
    if (values->empty()) continue;
    if (!is_floating(info.type) || !spec.mask_of.empty() || !spec.scalings.empty()) {
      refuse(", and cannot have a ", what);
    }
    if (values->size() > 1 && values->size() != columns) {
      refuse(", and got ", values->size(), " values of ", what, " for ", columns, " columns");
    }
    for (const double value : *values) {
      if (std::isfinite(value) && (values == &spec.means || value > 0)) continue;
      refuse(", and its ", what, " cannot be ", to_text(value));
    }
  }
  if (!spec.mask_of.empty() && !(spec.where.empty() && spec.sort_by.empty())) {
    refuse(", and as a mask it has the members of ", quote(spec.mask_of));
  }
  if (!spec.sort_by.empty() && !spec.group.sort_by.empty()) refuse(", and both it and its group have a sort_by");
  if (!spec.scalings.empty() && spec.scalings.size() != spec.columns.size()) {
    refuse(", and got ", spec.scalings.size(), " scalings for ", spec.columns.size(), " columns");
  }
  if (std::ranges::any_of(spec.scalings, [](const Scaling& scaling) { return !(scaling.lower <= scaling.upper); })) {
    refuse(", and one of its scalings has a lower bound above its upper one");
  }
  const auto fits = [](std::size_t length, const Dimension& axis) {
    return !axis.is_fixed() || std::cmp_equal(length, axis.length);
  };
  if (spec.row_shape.size() > info.shape.size() ||
      !std::equal(spec.row_shape.rbegin(), spec.row_shape.rend(), info.shape.rbegin(), fits)) {
    refuse(", and not rows of [", join(spec.row_shape, [](std::size_t length) { return text(length); }), "]");
  }
}

void check_outputs(const Spec& spec) {
  if (spec.outputs.empty()) fail("no new column was named");
  std::set<std::string> columns;
  for (const OutputSpec& output : spec.outputs) {
    std::vector<std::string> names = names_at_points(spec.over, output.column);
    if (names.empty()) names = {output.column};
    for (const std::string& name : names) {
      if (!columns.insert(name).second) fail("the new column ", quote(name), " is named twice");
    }
    if (is_formula(spec.models[0], output)) continue;
    const ValueInfo& info = spec.models[0].outputs()[find_output(spec.models[0], output.output)];
    if (!is_dense(info)) fail("output ", quote(info.name), " is ", info, ", and only a dense tensor can be a column");
    if (output.label && output.index != unset) fail("give either an index or a label, not both");
    if (output.label) find_label(info, info.labels.empty() ? output_names(spec) : info.labels, *output.label);
  }
}

}  // namespace

void check(const Spec& spec) {
  check_models(spec);
  for (std::size_t i = 0; i < std::max<std::size_t>(spec.own_columns.size(), 1); ++i) {
    const Spec alone = model_alone(spec, i);
    for (const InputSpec& input : alone.inputs) check_input(model_to_run(alone), input);
  }
  check_outputs(spec);
  if (spec.renames.size() > max_renames) fail("a recipe's columns can be renamed ", max_renames, " times at most");
}

bool is_formula(const Model& model, const OutputSpec& output) {
  return !output.output.empty() && output.index == unset && !output.label &&
         std::ranges::count(model.outputs(), output.output, &ValueInfo::name) == 0;
}

std::size_t find_output(const Model& model, const std::string& name) {
  const std::vector<ValueInfo>& outputs = model.outputs();
  const auto is_wanted = [&](const ValueInfo& info) {
    return name.empty() ? outputs.size() == 1 || (is_dense(info) && is_floating(info.type)) : info.name == name;
  };
  const auto count = std::ranges::count_if(outputs, is_wanted);
  if (count == 0 || (name.empty() && count > 1)) {
    std::vector<std::string> names;
    for (const ValueInfo& info : outputs) names.push_back(info.name);
    fail(name.empty() ? "say which output to use" : text("there is no output ", quote(name), near_name(name, names)),
         "; the outputs are ", describe(outputs));
  }
  return std::ranges::find_if(outputs, is_wanted) - outputs.begin();
}

std::size_t find_label(const ValueInfo& output, const std::vector<std::string>& labels, const std::string& label) {
  const auto found = std::ranges::find(labels, label);
  if (found != labels.end()) return found - labels.begin();
  fail("output ", quote(output.name), " has no label ", quote(label),
       labels.empty() ? "; it has none, so give an index" : text("; its labels are ", join(labels, quote)));
}

std::vector<std::string> output_names(const Spec& spec) {
  const auto found = std::ranges::find_if(spec.inputs, [](const InputSpec& in) { return !in.output_names.empty(); });
  return found == spec.inputs.end() ? std::vector<std::string>() : found->output_names;
}

}  // namespace inloop::detail::recipe
