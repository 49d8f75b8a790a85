// The inputs of a tagger, from the preprocess.json that weaver writes beside it.
#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <system_error>

#include "core/text.hpp"
#include "inloop/columns/spec.hpp"

namespace inloop::detail::columns {
namespace {

using Json = nlohmann::json;
using Groups = std::vector<std::pair<std::string, GroupSpec>>;

/// Real files have some tens of kilobytes, and four levels.
constexpr std::size_t max_bytes = std::size_t{4} << 20;
constexpr int max_nesting = 32;

Json read_json(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(max_bytes + 1, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  if (!file.is_open() || file.bad()) fail("cannot read the file: ", std::generic_category().message(errno));
  bytes.resize(file.gcount());
  if (bytes.size() > max_bytes) fail("the file is past the limit of ", max_bytes, " bytes for a preprocess.json");
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) fail("the file is in UTF-16; save it as UTF-8");
  std::vector<std::set<std::string>> keys(max_nesting + 2);
  return Json::parse(bytes, [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > max_nesting) fail("the file is nested more than ", max_nesting, " deep");
    if (event == Json::parse_event_t::object_start) keys[depth + 1].clear();
    if (event == Json::parse_event_t::key && !keys[depth].insert(value.get<std::string>()).second) {
      fail("the key ", quote(value.get<std::string>()), " is given twice");
    }
    return true;
  });
}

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

void give_groups(std::vector<InputSpec>& specs, const Groups& groups) {
  for (const auto& [pattern, group] : groups) {
    bool matched = false;
    for (InputSpec& spec : specs) {
      if (fnmatch(pattern.c_str(), spec.name.c_str(), 0) != 0) continue;
      if (!spec.group.index.empty() || spec.group.whole_event) {
        fail("input ", quote(spec.name), " matches the patterns of two groups");
      }
      spec.group = group;
      matched = true;
    }
    if (matched) continue;
    fail("no input matches ", quote(pattern), "; the inputs are ",
         join(specs, [](const InputSpec& spec) { return quote(spec.name); }));
  }
}

void give_columns(std::vector<InputSpec>& specs, const std::vector<std::pair<std::string, std::string>>& variables) {
  std::set<std::string> known;
  for (const InputSpec& spec : specs) known.insert(spec.columns.begin(), spec.columns.end());
  std::map<std::string, std::string> given;
  for (const auto& [name, formula] : variables) {
    if (!known.contains(name)) fail("there is no variable ", quote(name), "; the variables are ", join(known, quote));
    if (!given.emplace(name, formula).second) fail("the variable ", quote(name), " is given twice");
  }
  for (InputSpec& spec : specs) {
    for (std::string& column : spec.columns) {
      spec.are_names.push_back(!given.contains(column));
      if (given.contains(column)) column = given[column];
    }
  }
}

}  // namespace

std::vector<InputSpec> read_weaver(const std::string& path,
                                   const std::vector<std::pair<std::string, std::string>>& variables,
                                   const Groups& groups) {
  try {
    const Json file = read_json(path);
    std::vector<InputSpec> specs;
    for (const std::string& name : names_in(file, "input_names", "the file")) specs.push_back(read_input(file, name));
    if (specs.empty()) fail("the file names no input");
    // For a regression, weaver writes the targets' definitions there.
    if (const Json* const labels = find(file, "output_names"); labels && labels->is_array()) {
      const std::vector<std::string> names = names_in(file, "output_names", "the file");
      for (InputSpec& spec : specs) spec.output_names = names;
    }
    give_groups(specs, groups);
    give_columns(specs, variables);
    return specs;
  } catch (const Json::exception& error) {
    fail(printable(path), ": the file is not valid JSON: ", printable(error.what()));
  } catch (const Error& error) {
    fail(printable(path), ": ", error.what());
  }
}

}  // namespace inloop::detail::columns
