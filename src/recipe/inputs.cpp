// Which of the user's columns go to which of the model's inputs.
#include "recipe/inputs.hpp"

#include <algorithm>

#include "model/model_state.hpp"
#include "recipe/settings.hpp"

namespace inloop::detail::recipe {
namespace {

std::vector<InputSpec> spread(const Model& model, InputSpec list) {
  const std::vector<ValueInfo> needed = needed_inputs(model);
  std::vector<std::vector<std::string>> shares(needed.size());
  const std::size_t all = list.columns.size();
  if (!list.are_defaults) shares = share_out(needed, std::exchange(list.columns, {}));
  std::vector<InputSpec> specs(needed.size(), list);
  for (std::size_t i = 0, first = 0; i < specs.size(); first += specs[i++].columns.size()) {
    for (std::vector<double>* values : {&specs[i].means, &specs[i].deviations}) {
      if (values->size() <= 1 || specs.size() == 1) continue;
      if (values->size() != all) fail("got ", values->size(), " values of mean or std for ", all, " columns");
      *values = std::vector(values->data() + first, values->data() + first + shares[i].size());
    }
    specs[i].name = needed[i].name;
    specs[i].columns = std::move(shares[i]);
  }
  return specs;
}

/// One for each input that is given, in the model's order.
std::vector<InputSpec> in_order(const Model& model, const std::vector<InputSpec>& given) {
  std::vector<const InputSpec*> places(model.inputs().size());
  for (const InputSpec& spec : given) {
    if (std::exchange(places[find_input(model, spec.name)], &spec)) fail("input ", quote(spec.name), " is given twice");
  }
  std::vector<InputSpec> specs;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const ValueInfo& info = model.inputs()[i];
    const InputSpec* const place = places[i];
    if (!place && info.optional) continue;
    if (!place || (place->columns.empty() && place->mask_of.empty() && !place->are_defaults)) {
      fail("input ", quote(info.name), " expects ", info, ", but was given no columns and is not a mask");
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

Renames variables_in(const Model& model, const std::vector<InputSpec>& given) {
  Renames renames;
  for (const InputSpec& spec : given) {
    if (!is_one_column(spec)) {
      fail(quote(spec.name), " is not the input ", quote(model.inputs()[0].name),
           ", so it must be one of the file's variables, with one column or formula");
    }
    if (!renames.emplace(spec.name, spec.columns[0]).second) fail(quote(spec.name), " is given twice");
  }
  return renames;
}

Model with_inputs(const Model& model, const std::vector<InputSpec>& given) {
  std::vector<std::size_t> overridden;
  for (std::size_t i = 0; i < model.inputs_with_defaults().size(); ++i) {
    if (std::ranges::count(given, model.inputs_with_defaults()[i].name, &InputSpec::name) != 0) overridden.push_back(i);
  }
  return ModelState::with_inputs(model, overridden);
}

}  // namespace

void place_inputs(Spec& spec, std::vector<InputSpec> given) {
  const Model& model = spec.models[0];
  const auto overrides =
      std::ranges::stable_partition(given, [&](const InputSpec& input) { return !has_default(model, input.name); });
  std::vector<InputSpec> own(given.begin(), overrides.begin());
  if (names_variables(model, own)) spec.variables = variables_in(model, std::exchange(own, {}));
  if (own.empty()) {
    for (const ValueInfo& info : model.inputs()) {
      if (!info.optional) own.push_back({.name = info.name, .are_defaults = true});
    }
  } else if (own.size() == 1 && own[0].name.empty()) {
    own = spread(model, std::move(own[0]));
  }
  own.insert(own.end(), overrides.begin(), overrides.end());
  spec.inputs = in_order(with_inputs(model, own), own);
}

std::vector<ValueInfo> needed_inputs(const Model& model) {
  std::vector<ValueInfo> needed = model.inputs();
  if (needed.size() > 1) std::erase_if(needed, [](const ValueInfo& info) { return info.optional; });
  return needed;
}

std::vector<std::vector<std::string>> share_out(const std::vector<ValueInfo>& inputs,
                                                const std::vector<std::string>& list) {
  if (inputs.size() == 1) return {list};
  std::vector<std::vector<std::string>> shares;
  const std::size_t given = list.size();
  std::size_t used = 0;
  for (const ValueInfo& info : inputs) {
    const std::size_t first = std::min(used, given);
    used += given == inputs.size() ? 1 : count_features(info, given);
    shares.emplace_back(list.data() + first, list.data() + std::min(used, given));
  }
  if (used != given) {
    fail("got ", given, " columns for the inputs ", describe(inputs),
         "; give each input by name, with its columns or as the mask of another");
  }
  return shares;
}

std::size_t count_features(const ValueInfo& info, std::size_t limit) {
  std::size_t features = 1;
  for (const Dimension& axis : info.shape) {
    if (axis.is_fixed()) features = std::min(features * std::min<std::size_t>(axis.length, limit + 1), limit + 1);
  }
  return features;
}

std::vector<std::string> default_columns(const ValueInfo& info) {
  return info.labels.empty() ? std::vector{info.name} : info.labels;
}

bool is_one_column(const InputSpec& input) { return input.columns.size() == 1 && settings_of(input).size() == 1; }

bool has_default(const Model& model, const std::string& input) {
  return std::ranges::count(model.inputs_with_defaults(), input, &ValueInfo::name) != 0;
}

Model model_to_run(const Spec& spec) { return with_inputs(spec.models[0], spec.inputs); }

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

}  // namespace inloop::detail::recipe
