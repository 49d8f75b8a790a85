// Which of the user's columns go to which of the model's inputs.
#include "columns/plan/inputs.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace inloop::detail::columns {
namespace {

/// The product of the fixed axes, or more than `limit` if it is.
std::size_t count_features(const ValueInfo& info, std::size_t limit) {
  std::size_t features = 1;
  for (const Dimension& axis : info.shape) {
    if (axis.is_fixed()) features = std::min(features * std::min<std::size_t>(axis.length, limit + 1), limit + 1);
  }
  return features;
}

/// A plain list of columns fills the inputs in order: with one column for each, or else with one for each feature.
std::vector<InputSpec> share_out(const Model& model, const InputSpec& list) {
  std::vector<ValueInfo> needed = model.inputs();
  if (needed.size() > 1) std::erase_if(needed, [](const ValueInfo& info) { return info.optional; });
  InputSpec shared = list;
  if (needed.size() != 1) shared.columns.clear();
  std::vector<InputSpec> specs(needed.size(), shared);
  for (std::size_t i = 0; i < specs.size(); ++i) specs[i].name = needed[i].name;
  if (specs.size() == 1) return specs;

  const std::size_t given = list.columns.size();
  std::size_t used = 0;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const std::size_t first = std::min(used, given);
    used += given == specs.size() ? 1 : count_features(needed[i], given);
    specs[i].columns.assign(list.columns.data() + first, list.columns.data() + std::min(used, given));
  }
  if (used != given) {
    fail("got ", given, " columns for the inputs ", describe(model.inputs()),
         "; give each input by name, with its columns or as the mask of another");
  }
  return specs;
}

/// One for each input that is given, in the model's order.
std::vector<InputSpec> in_order(const Model& model, const std::vector<InputSpec>& given) {
  std::vector<std::optional<InputSpec>> places(model.inputs().size());
  for (const InputSpec& spec : given.size() == 1 && given[0].name.empty() ? share_out(model, given[0]) : given) {
    std::optional<InputSpec>& place = places[find_input(model, spec.name)];
    if (place) fail("input ", quote(spec.name), " is given twice");
    place = spec;
  }
  std::vector<InputSpec> specs;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const ValueInfo& info = model.inputs()[i];
    const std::optional<InputSpec>& place = places[i];
    if (!place && info.optional) continue;
    if (!place || (place->columns.empty() && place->mask_of.empty())) {
      fail("input ", quote(info.name), " expects ", info, ", but was given no columns and is not a mask");
    }
    if (info.kind != ValueKind::tensor || info.type == ElementType::string) {
      fail("input ", quote(info.name), " expects ", info, ", and columns can fill only dense tensors of numbers");
    }
    specs.push_back(*place);
  }
  if (specs.empty()) fail("no columns were given");
  return specs;
}

bool names_variables(const Model& model, const std::vector<InputSpec>& given) {
  const std::vector<ValueInfo>& inputs = model.inputs();
  return inputs.size() == 1 && !inputs[0].labels.empty() && std::ranges::none_of(given, [&](const InputSpec& spec) {
           return spec.name.empty() || spec.name == inputs[0].name;
         });
}

}  // namespace

std::string describe(const std::vector<ValueInfo>& values) {
  return join(values, [](const ValueInfo& info) { return text(quote(info.name), " ", info); });
}

std::size_t find_input(const Model& model, const std::string& name) {
  try {
    return model.input_index(name);
  } catch (const Error&) {
    fail("there is no input ", quote(name), "; the inputs are ", describe(model.inputs()));
  }
}

Renames renames_in(const Model& model, const std::vector<InputSpec>& given) {
  Renames renames;
  if (!names_variables(model, given)) return renames;
  for (const InputSpec& spec : given) {
    if (spec.columns.size() != 1 || spec.pad_to != unset || spec.truncate_to != unset || !spec.group.index.empty()) {
      fail(quote(spec.name), " is not the input ", quote(model.inputs()[0].name),
           ", so it must be one of the file's variables, with one column or formula");
    }
    if (!renames.emplace(spec.name, spec.columns[0]).second) fail(quote(spec.name), " is given twice");
  }
  return renames;
}

std::vector<InputSpec> name_inputs(const Model& model, const std::vector<InputSpec>& given, Variables& variables) {
  if (!given.empty() && !names_variables(model, given)) return in_order(model, given);
  std::vector<InputSpec> specs;
  for (const ValueInfo& info : model.inputs()) {
    if (!info.optional) specs.push_back({.name = info.name, .columns = variables.defaults(info), .are_defaults = true});
  }
  return in_order(model, specs);
}

}  // namespace inloop::detail::columns
