// The checks of a recipe that need its models, but no columns.
#include "recipe/checks.hpp"

#include <algorithm>
#include <set>

#include "core/element.hpp"
#include "core/text.hpp"
#include "recipe/inputs.hpp"

namespace inloop::detail::recipe {
namespace {

/// Each lets a formula nest as deep again.
constexpr std::size_t max_renames = 8;

bool is_dense(const ValueInfo& info) { return info.kind == ValueKind::tensor && info.type != ElementType::undefined; }

bool agree(const ValueInfo& a, const ValueInfo& b) {
  return a.name == b.name && a.kind == b.kind && a.optional == b.optional && a.type == b.type &&
         a.has_shape == b.has_shape && std::ranges::equal(a.shape, b.shape, {}, &Dimension::length, &Dimension::length);
}

void check_agree(const char* what, const Model& fold, const std::vector<ValueInfo>& first,
                 const std::vector<ValueInfo>& other) {
  if (!std::ranges::equal(first, other, agree)) {
    fail("the folds' ", what, " differ: this model has ", describe(first), ", and ", printable(fold.name()), " has ",
         describe(other));
  }
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i].labels == other[i].labels) continue;
    fail("the folds' ", what, " differ: ", quote(first[i].name), " holds [", join(first[i].labels, quote),
         "] in this model, and [", join(other[i].labels, quote), "] in ", printable(fold.name()));
  }
}

void check_folds(const Spec& spec, const std::vector<Model>& models) {
  if (models.size() > 1 && spec.fold.empty()) {
    fail("there are ", models.size(), " models, so give fold: a formula for the position of the one to run");
  }
  for (const Model& fold : models) {
    check_agree("inputs", fold, models[0].inputs(), fold.inputs());
    check_agree("outputs", fold, models[0].outputs(), fold.outputs());
  }
}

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
    const ValueInfo& info = spec.models[0].outputs()[find_output(spec.models[0], output.output)];
    if (!columns.insert(output.column).second) fail("the new column ", quote(output.column), " is named twice");
    if (!is_dense(info)) fail("output ", quote(info.name), " is ", info, ", and only a dense tensor can be a column");
    if (output.label && output.index != unset) fail("give either an index or a label, not both");
    if (output.label) find_label(info, info.labels.empty() ? output_names(spec) : info.labels, *output.label);
  }
}

}  // namespace

void check(const Spec& spec) {
  const std::vector<Model> models = models_to_run(spec);
  check_folds(spec, models);
  for (const InputSpec& input : spec.inputs) check_input(models[0], input);
  check_outputs(spec);
  if (spec.renames.size() > max_renames) fail("a recipe's columns can be renamed ", max_renames, " times at most");
}

std::size_t find_output(const Model& model, const std::string& name) {
  const std::vector<ValueInfo>& outputs = model.outputs();
  const auto is_wanted = [&](const ValueInfo& info) {
    return name.empty() ? outputs.size() == 1 || (is_dense(info) && is_floating(info.type)) : info.name == name;
  };
  const auto count = std::ranges::count_if(outputs, is_wanted);
  if (count == 0 || (name.empty() && count > 1)) {
    fail(name.empty() ? "say which output to use" : text("there is no output ", quote(name)), "; the outputs are ",
         describe(outputs));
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
