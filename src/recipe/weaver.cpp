// The inputs of a tagger, from the preprocess.json that weaver writes beside it.
#include "recipe/weaver.hpp"

#include <fnmatch.h>

#include <filesystem>
#include <set>

#include "core/files.hpp"
#include "recipe/fields.hpp"
#include "recipe/settings.hpp"

namespace inloop::detail::recipe {
namespace {

/// Null where the key is absent or null.
const Json* find(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& required(const Json& object, std::string_view key, std::string_view owner) {
  const Json* const found = find(object, key);
  if (!found) fail(owner, " has no ", quote(key), ", so it is not as weaver writes it");
  return *found;
}

std::vector<std::string> names_in(const Json& object, const std::string& key, const std::string& owner) {
  const Json& list = required(object, key, owner);
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), [](const Json& name) { return name.is_string(); })) {
    fail(quote(key), " of ", owner, " must be a list of names");
  }
  return list.get<std::vector<std::string>>();
}

double number_in(const Json& object, const std::string& key, const std::string& owner, double absent) {
  const Json* const found = find(object, key);
  if (found && !found->is_number()) fail(quote(key), " of ", owner, " must be a number");
  return found ? found->get<double>() : absent;
}

std::size_t length_in(const Json& input, const std::string& key, const std::string& owner) {
  if (!find(input, key)) return unset;
  const double length = number_in(input, key, owner, 0);
  if (length < 0 || length > INT32_MAX || length != std::trunc(length)) {
    fail(quote(key), " of ", owner, " is no length");
  }
  return static_cast<std::size_t>(length);
}

Scaling read_scaling(const Json& info, const std::string& owner) {
  required(info, "norm_factor", owner);
  const Scaling none;
  const Scaling scaling{number_in(info, "median", owner, 0), number_in(info, "norm_factor", owner, 1),
                        number_in(info, "lower_bound", owner, none.lower),
                        number_in(info, "upper_bound", owner, none.upper),
                        number_in(info, "replace_inf_value", owner, 0)};
  if (scaling.lower > scaling.upper) fail("the lower_bound of ", owner, " is above its upper_bound");
  return scaling;
}

/// With the variables' own names as its columns.
InputSpec read_input(const Json& file, const std::string& name) {
  const std::string owner = text("input ", quote(name));
  const Json& input = required(file, name, "the file");
  InputSpec spec{.name = name, .columns = names_in(input, "var_names", owner), .features = Features::first};
  const std::size_t fixed = length_in(input, "var_length", owner);
  spec.pad_to = fixed != unset ? fixed : length_in(input, "min_length", owner);
  spec.truncate_to = fixed != unset ? fixed : length_in(input, "max_length", owner);
  for (const std::string& variable : spec.columns) {
    const Json& info = required(required(input, "var_infos", owner), variable, text("\"var_infos\" of ", owner));
    spec.scalings.push_back(read_scaling(info, text("variable ", quote(variable))));
    spec.pad_values.push_back(number_in(info, "pad", text("variable ", quote(variable)), 0));
  }
  return spec;
}

void give_columns(std::vector<InputSpec>& specs, const Renames& given) {
  std::set<std::string> known;
  for (const InputSpec& spec : specs) known.insert(spec.columns.begin(), spec.columns.end());
  for (const auto& [name, formula] : given) {
    if (!known.contains(name)) fail("there is no variable ", quote(name), "; the variables are ", join(known, quote));
  }
  for (InputSpec& spec : specs) {
    for (std::size_t i = 0; i < spec.columns.size(); ++i) {
      const auto found = given.find(spec.columns[i]);
      spec.scalings[i].is_name = found == given.end();
      if (found != given.end()) spec.columns[i] = found->second;
    }
  }
}

}  // namespace

Json read_weaver(const std::string& path, const Json& variables, const Json& groups) {
  return naming(path, [&] {
    const Json file = parse_json(read_file(path, max_json_bytes + 1));
    std::vector<InputSpec> specs;
    for (const std::string& name : names_in(file, "input_names", "the file")) specs.push_back(read_input(file, name));
    if (specs.empty()) fail("the file names no input");
    // For a regression, weaver writes the targets' definitions there.
    if (const Json* const labels = find(file, "output_names"); labels && labels->is_array()) {
      const std::vector<std::string> names = names_in(file, "output_names", "the file");
      for (InputSpec& spec : specs) spec.output_names = names;
    }
    give_columns(specs,
                 variables.is_null() ? Renames() : Map<Expression, std::string>().read("the variable", variables));
    Json columns = Json::object();
    for (const InputSpec& spec : specs) {
      Json& input = append(columns, spec.name, settings_of(spec));
      input["names"] = spec.columns;
      input["file"] = std::filesystem::absolute(path);
    }
    give_groups(columns, groups);
    return columns;
  });
}

void give_groups(Json& columns, const Json& groups) {
  if (!groups.is_object() && !groups.is_null()) refuse("groups", groups, "a mapping from patterns");
  for (const auto& [pattern, group] : groups.items()) {
    if (!group.is_object() && !group.is_null()) refuse("each of groups", group, "a Group or None");
    std::vector<std::string> names;
    bool matched = false;
    for (const auto& [name, input] : columns.items()) {
      if (input.contains("mask_of")) continue;
      names.push_back(name);
      if (pattern != name && fnmatch(pattern.c_str(), name.c_str(), 0) != 0) continue;
      if (input.contains("group")) fail("input ", quote(name), " matches the patterns of two groups");
      input["group"] = group.is_null() ? Json{{"whole_event", true}} : group;
      matched = true;
    }
    if (!matched) fail("no input matches ", quote(pattern), "; the inputs that have columns are ", listed(names));
  }
}

}  // namespace inloop::detail::recipe
