// From the settings that any front end or a file gives, to a recipe; and back.
#pragma once

#include <string>
#include <vector>

#include "recipe/json.hpp"
#include "recipe/spec.hpp"

namespace inloop::detail::recipe {

/// One model, as one of several that do not share their columns.
INLOOP_API Spec with_own_columns(Spec model, const Json& columns);

/// `base` has models, or is a whole recipe. For that, "columns" renames, and the other settings replace its own.
/// `name` is that of the one new column, a mapping from several to their outputs, or null for the recipe's own.
INLOOP_API Spec with_settings(Spec base, const Json& settings, const Json& name = {});

/// Those that give the same recipe for the same models. Two ways of saying one thing mostly give one result.
INLOOP_API Json settings_of(const Spec& spec);

/// Makes an output keep one class: that of this label or, if it has no labels, at this position.
INLOOP_API void keep_class(Spec& spec, std::size_t output, const std::string& label_or_index);

/// A setting that is one word, so that the command can offer it without knowing it.
struct PlainSetting {
  const char* key;
  const char* form;
  const char* help;
  bool is_number = false;
};
INLOOP_API const std::vector<PlainSetting>& plain_settings();

/// All the keys of settings.
std::vector<std::string> setting_keys();
Json settings_of(const InputSpec& input);

}  // namespace inloop::detail::recipe
