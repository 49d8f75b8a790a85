// The syntax of the flags that say which columns fill a model's inputs, and which outputs fill branches.
#include "apply/flags.hpp"

#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "recipe/file.hpp"
#include "recipe/inputs.hpp"
#include "recipe/models.hpp"
#include "recipe/settings.hpp"
#include "recipe/weaver.hpp"

namespace inloop::cli {
namespace {

struct Setting {
  std::string name;  ///< Empty if there is none.
  std::string value;
};

/// Splits "NAME=VALUE" at its last "=" that is no part of a comparison, since a name may hold one too.
Setting read_setting(const std::string& setting) {
  for (std::size_t at = setting.size(); at-- > 1;) {
    const bool compares = std::string_view("=<>!").find(setting[at - 1]) != std::string::npos || setting[at + 1] == '=';
    if (setting[at] == '=' && !compares) return {setting.substr(0, at), setting.substr(at + 1)};
  }
  return {"", setting};
}

/// What is no number stays text, for the recipe to refuse.
Json number(const std::string& given) {
  const auto is_all = [digits = trimmed(given)](auto& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  std::int64_t integer = 0;
  double real = 0;
  return is_all(integer) && trimmed(given) != "-0" ? Json(integer) : is_all(real) ? Json(real) : Json(given);
}

Json numbers(const std::string& list) {
  Json values = Json::array();
  for (const std::string& value : split(list, ',')) values.push_back(number(value));
  return values;
}

/// The items of "a,max(b,c),d[0]": a comma inside brackets separates nothing.
std::vector<std::string> split_formulas(const std::string& list) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : list) {
    depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return depth == 0 ? items : split(list, ',');  // A column's name may hold a lone bracket.
}

Json read_groups(const std::vector<std::string>& flags) {
  Json groups = Json::object();
  for (const std::string& given : flags) {
    const auto [pattern, value] = read_setting(given);
    const std::vector<std::string> parts = split_formulas(value);
    if (parts.size() > 3 || parts[0].empty()) fail("--group takes INDEX[,COUNT[,SORT_BY]]; got ", quote(value));
    Json& group = recipe::append(groups, pattern.empty() ? "*" : pattern, Json());
    for (std::size_t i = 0; i < parts.size() && value != "none" && value != "None"; ++i) {
      if (!parts[i].empty()) group[std::array{"index", "count", "sort_by"}[i]] = parts[i];
    }
  }
  return groups;
}

/// Null if no flag asks for it.
Json read_over(const Arguments& arguments) {
  Json over;
  const auto add = [&](const char* key, const std::string& name, Json value) {
    if (!over.contains(key)) over[key] = Json::object();
    recipe::append(over[key], name, std::move(value));
  };
  for (const std::string& given : arguments.objects) {
    const auto [names, value] = read_setting(given);
    const std::vector<std::string> parts = split_formulas(value);
    if (names.empty() || parts.size() > 3) fail("--objects takes NAMES=COLLECTION[,WHERE[,FIRST]]; got ", quote(given));
    Json objects = {{"collection", parts[0]}};
    if (parts.size() > 1 && !parts[1].empty()) objects["where"] = parts[1];
    if (parts.size() > 2) objects["first"] = number(parts[2]);
    add("combinations", names, std::move(objects));
  }
  for (const std::string& given : arguments.scan) {
    const auto [name, values] = read_setting(given);
    if (name.empty()) fail("--scan takes NAME=X,...; got ", quote(given));
    add("scan", name, numbers(values));
  }
  return over;
}

/// Makes the setting "columns". A flag may leave out the name of its input, and the columns of those that it shapes.
class ColumnFlags {
 public:
  ColumnFlags(const recipe::Spec& base, const Arguments& arguments) : model_(base.models[0]) {
    const Json groups = read_groups(arguments.groups);
    if (!arguments.preprocess.empty()) {
      Json variables = Json::object();
      for (const std::string& given : arguments.variables) {
        const auto [name, formula] = read_setting(given);
        if (name.empty()) fail("--var takes NAME=FORMULA; got ", quote(given));
        recipe::append(variables, name, formula);
      }
      columns = recipe::read_weaver(arguments.preprocess, variables, groups);
    }
    for (const std::string& given : arguments.columns) add_columns(read_setting(given));
    for (const std::string& given : arguments.masks) add_mask(read_setting(given));
    const bool has_shapes = !groups.empty() || !arguments.features.empty() || !arguments.pad_to.empty() ||
                            !arguments.truncate_to.empty() || !arguments.pad_values.empty() ||
                            !arguments.keep_members.empty() || !arguments.sort_by.empty() || !arguments.means.empty() ||
                            !arguments.deviations.empty();
    if (has_shapes || (!base.is_whole && columns.size() > columns.count(""))) name_all();
    if (arguments.preprocess.empty()) recipe::give_groups(columns, groups);
    add_shapes(arguments);
  }

  Json columns = Json::object();

 private:
  bool is_input(const std::string& name) const {
    return std::ranges::count(model_.inputs(), name, &ValueInfo::name) != 0 || recipe::has_default(model_, name);
  }

  void add_columns(const Setting& setting) {
    Json& input = columns[setting.name];
    if (input.contains("scalings")) {
      fail("input ", quote(setting.name), " has its columns from --preprocess; see --var");
    }
    for (const std::string& column : split_formulas(setting.value)) input["names"].push_back(column);
  }

  void add_mask(const Setting& setting) {
    if (setting.name.empty() || columns.contains(setting.name)) {
      fail("--mask takes INPUT=SET, for an input that has no columns");
    }
    const bool invert = setting.value.starts_with('!') && !is_input(setting.value);
    columns[setting.name] = {{"mask_of", setting.value.substr(invert ? 1 : 0)}, {"invert", invert}};
  }

  /// The inputs that no flag names share the plain list, or else keep their own columns.
  void name_all() {
    for (const auto& [name, input] : columns.items()) {
      if (!name.empty() && !is_input(name)) return;
    }
    std::vector<ValueInfo> open = recipe::needed_inputs(model_);
    std::erase_if(open, [&](const ValueInfo& info) { return columns.contains(info.name); });
    const auto shares =
        columns.contains("") ? recipe::share_out(open, columns[""]["names"]) : std::vector<std::vector<std::string>>();
    columns.erase("");
    for (std::size_t i = 0; i < open.size(); ++i) {
      columns[open[i].name] = shares.empty() ? Json::object() : Json{{"names", shares[i]}};
    }
  }

  /// The input that a flag's "INPUT=VALUE" is about. Without the name, there must be only one that has columns.
  Json& target(const char* flag, const Setting& setting) {
    if (!setting.name.empty() && !is_input(setting.name)) model_.input_index(setting.name);  // Throws, with the names.
    std::vector<Json*> found;
    for (const auto& [name, input] : columns.items()) {
      if (!input.contains("mask_of") && (setting.name.empty() || name == setting.name)) found.push_back(&input);
    }
    if (found.size() != 1) fail(flag, " must name an input that has columns, as in INPUT=", printable(setting.value));
    return *found[0];
  }

  void add_shapes(const Arguments& arguments) {
    for (const auto& [flag, given, key] : {std::tuple{"--pad-to", &arguments.pad_to, "pad_to"},
                                           {"--truncate-to", &arguments.truncate_to, "truncate_to"}}) {
      for (const std::string& each : *given) target(flag, read_setting(each))[key] = number(read_setting(each).value);
    }
    for (const std::string& given : arguments.pad_values) {
      const Setting setting = read_setting(given);
      Json& input = target("--pad-value", setting);
      if (!input.contains("pad_to")) fail("an input has a --pad-value but no --pad-to");
      input["pad_value"] = numbers(setting.value);
    }
    for (const auto& [flag, given, key] :
         {std::tuple{"--members", &arguments.keep_members, "where"}, {"--sort-by", &arguments.sort_by, "sort_by"}}) {
      for (const std::string& each : *given) target(flag, read_setting(each))[key] = read_setting(each).value;
    }
    for (const auto& [flag, given, key] :
         {std::tuple{"--mean", &arguments.means, "mean"}, {"--std", &arguments.deviations, "std"}}) {
      for (const std::string& each : *given) target(flag, read_setting(each))[key] = numbers(read_setting(each).value);
    }
    for (Json& input : columns) {
      if (!arguments.features.empty() && !input.contains("mask_of")) input["features"] = arguments.features;
    }
  }

  const Model& model_;
};

struct Branch {
  std::string name;
  std::string output;
  std::optional<std::string> kept_class;
};

/// From BRANCH, BRANCH=OUTPUT, BRANCH=OUTPUT[CLASS] or BRANCH=FORMULA.
Branch read_branch(const recipe::Spec& base, const std::string& given) {
  const auto is_output = [&](const std::string& name) {
    return name.empty() || std::ranges::count(base.models[0].outputs(), name, &ValueInfo::name) != 0 ||
           (base.names_outputs && std::ranges::count(base.outputs, name, &recipe::OutputSpec::column) != 0);
  };
  const std::size_t equals = given.find('=');
  Branch branch{given.substr(0, equals), equals == std::string::npos ? "" : given.substr(equals + 1)};
  const std::size_t bracket = branch.output.rfind('[');
  if (branch.output.ends_with(']') && bracket != std::string::npos && !is_output(branch.output) &&
      is_output(branch.output.substr(0, bracket))) {
    branch.kept_class = branch.output.substr(bracket + 1, branch.output.size() - bracket - 2);
    branch.output.erase(bracket);
  }
  return branch;
}

}  // namespace

recipe::Spec read_flags(const Arguments& arguments) {
  std::vector<recipe::Spec> folds = {recipe::open(arguments.model, arguments.named_options)};
  for (const std::string& path : arguments.more_models) folds.push_back(recipe::open(path, arguments.named_options));
  const recipe::Spec base = recipe::join_models(std::move(folds));

  Json settings = arguments.plain_settings;
  for (const recipe::PlainSetting& plain : recipe::plain_settings()) {
    if (plain.is_number && settings.contains(plain.key)) settings[plain.key] = number(settings[plain.key]);
  }
  settings["columns"] = ColumnFlags(base, arguments).columns;
  settings["over"] = read_over(arguments);
  std::vector<Branch> branches;
  Json names = arguments.scores.empty() ? Json() : Json::object();
  for (const std::string& given : arguments.scores) {
    const Branch& branch = branches.emplace_back(read_branch(base, given));
    recipe::append(names, branch.name, branch.output);
  }
  recipe::Spec spec = recipe::with_settings(base, settings, names);
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (const auto& kept = branches[i].kept_class) recipe::keep_class(spec, i, *kept);
  }
  return spec;
}

}  // namespace inloop::cli
