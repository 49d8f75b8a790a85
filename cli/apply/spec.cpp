// The syntax of the options that say which columns fill a model's inputs, and which outputs fill branches.
#include "apply/spec.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "text.hpp"

namespace inloop::cli {
namespace {

using columns::GroupSpec;
using columns::InputSpec;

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

template <class Number>
Number read_number(const char* option, const std::string& given) {
  const std::string digits = trimmed(given);
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) fail(option, " cannot be ", in_quotes(given));
  return number;
}

std::vector<std::pair<std::string, GroupSpec>> read_groups(const std::vector<std::string>& settings) {
  std::vector<std::pair<std::string, GroupSpec>> groups;
  for (const std::string& given : settings) {
    const auto [pattern, value] = read_setting(given);
    std::vector<std::string> parts = split_formulas(value);
    if (parts.size() > 3 || parts[0].empty()) fail("--group takes INDEX[,COUNT[,SORT_BY]]; got ", in_quotes(value));
    parts.resize(3);
    const bool is_none = value == "none" || value == "None";
    groups.emplace_back(pattern.empty() ? "*" : pattern,
                        is_none ? GroupSpec{.whole_event = true} : GroupSpec{parts[0], parts[1], parts[2]});
  }
  return groups;
}

class InputOptions {
 public:
  InputOptions(const Model& model, std::vector<InputSpec>& specs) : model_(model), specs_(specs) {}

  void read(const Arguments& arguments) {
    const auto groups = read_groups(arguments.groups);
    if (!arguments.preprocess.empty()) {
      std::vector<std::pair<std::string, std::string>> variables;
      for (const std::string& given : arguments.variables) {
        const auto [name, formula] = read_setting(given);
        if (name.empty()) fail("--var takes NAME=FORMULA; got ", in_quotes(given));
        variables.emplace_back(name, formula);
      }
      specs_ = columns::read_weaver(arguments.preprocess, variables, groups);
    }
    for (const std::string& setting : arguments.columns) add_columns(read_setting(setting));
    for (const std::string& setting : arguments.masks) add_mask(read_setting(setting));
    if (arguments.preprocess.empty()) {
      for (const auto& [pattern, group] : groups) set_group(pattern, group);
    }
    set_lengths(arguments);
    if (arguments.features.empty()) return;
    name_all();
    for (InputSpec& spec : specs_) {
      if (spec.mask_of.empty()) {
        spec.features = arguments.features == "first" ? rdf::Features::first : rdf::Features::last;
      }
    }
  }

  /// Gives each input that nothing names a spec of its own: from the plain list, or else from its variables or its
  /// name.
  void name_all() {
    const auto is_variable = [&](const InputSpec& spec) {
      return !spec.name.empty() && std::ranges::count(model_.inputs(), spec.name, &ValueInfo::name) == 0;
    };
    if (std::ranges::any_of(specs_, is_variable)) return;
    std::vector<const ValueInfo*> open;
    for (const ValueInfo& info : model_.inputs()) {
      if (find(info.name) == nullptr && (!info.optional || model_.inputs().size() == 1)) open.push_back(&info);
    }
    InputSpec* plain = find("");
    if (plain == nullptr) {
      for (const ValueInfo* info : open) {
        specs_.push_back({.name = info->name,
                          .columns = info->labels.empty() ? std::vector{info->name} : info->labels,
                          .are_defaults = true});
      }
    } else if (open.size() == 1) {
      plain->name = open[0]->name;
    } else if (const std::vector<std::string> list = plain->columns; list.size() == open.size()) {
      specs_.erase(specs_.begin() + (plain - specs_.data()));
      for (std::size_t i = 0; i < open.size(); ++i) specs_.push_back({open[i]->name, {list[i]}});
    } else if (specs_.size() > 1) {
      fail("got ", list.size(), " columns for ", open.size(), " inputs; give those of each as --columns INPUT=A,B,...");
    }
  }

 private:
  InputSpec* find(const std::string& name) {
    const auto found = std::ranges::find(specs_, name, &InputSpec::name);
    return found == specs_.end() ? nullptr : &*found;
  }

  void add_columns(const Setting& setting) {
    InputSpec* spec = find(setting.name);
    if (spec == nullptr) spec = &specs_.emplace_back(InputSpec{setting.name});
    if (!spec->scalings.empty()) {
      fail("input ", in_quotes(setting.name), " has its columns from --preprocess; see --var");
    }
    std::ranges::move(split_formulas(setting.value), std::back_inserter(spec->columns));
  }

  void add_mask(const Setting& setting) {
    if (setting.name.empty() || find(setting.name) != nullptr) {
      fail("--mask takes INPUT=SET, for an input that has no columns");
    }
    const bool invert =
        setting.value.starts_with('!') && std::ranges::count(model_.inputs(), setting.value, &ValueInfo::name) == 0;
    specs_.push_back({.name = setting.name, .mask_of = setting.value.substr(invert ? 1 : 0), .invert = invert});
  }

  void set_group(const std::string& pattern, const GroupSpec& group) {
    name_all();
    bool matched = false;
    for (InputSpec& spec : specs_) {
      if (!spec.mask_of.empty() || (pattern != spec.name && fnmatch(pattern.c_str(), spec.name.c_str(), 0) != 0)) {
        continue;
      }
      if (!spec.group.index.empty()) fail("input ", in_quotes(spec.name), " has more than one --group");
      spec.group = group;
      matched = true;
    }
    if (!matched) fail("--group names ", in_quotes(pattern), ", which matches no input that has columns");
  }

  /// The input that an option's "INPUT=VALUE" is about. Without the name, there must be only one that has columns.
  InputSpec& target(const char* option, const Setting& setting) {
    name_all();
    const auto has_columns = [](const InputSpec& spec) { return !spec.columns.empty(); };
    InputSpec* spec = nullptr;
    if (!setting.name.empty()) {
      spec = find(model_.inputs()[model_.input_index(setting.name)].name);
    } else if (std::ranges::count_if(specs_, has_columns) == 1) {
      spec = &*std::ranges::find_if(specs_, has_columns);
    }
    if (spec != nullptr && has_columns(*spec)) return *spec;
    fail(option, " must name an input that has columns, as in INPUT=", shown(setting.value));
  }

  void set_lengths(const Arguments& arguments) {
    for (const auto& [option, settings, length] :
         {std::tuple{"--pad-to", &arguments.pad_to, &InputSpec::pad_to},
          {"--truncate-to", &arguments.truncate_to, &InputSpec::truncate_to}}) {
      for (const std::string& given : *settings) {
        const Setting setting = read_setting(given);
        target(option, setting).*length = read_number<std::uint32_t>(option, setting.value);
      }
    }
    for (const std::string& given : arguments.pad_values) {
      const Setting setting = read_setting(given);
      InputSpec& spec = target("--pad-value", setting);
      if (spec.pad_to == columns::unset) fail("input ", in_quotes(spec.name), " has a --pad-value but no --pad-to");
      spec.pad_values.clear();
      for (const std::string& value : split(setting.value, ',')) {
        spec.pad_values.push_back(read_number<double>("--pad-value", value));
      }
    }
  }

  const Model& model_;
  std::vector<InputSpec>& specs_;
};

/// From BRANCH, BRANCH=OUTPUT or BRANCH=OUTPUT[CLASS].
columns::OutputSpec read_score(const Model& model, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  columns::OutputSpec spec{setting.substr(0, equals), equals == std::string::npos ? "" : setting.substr(equals + 1)};
  const std::size_t bracket = spec.output.rfind('[');
  if (spec.output.ends_with(']') && bracket != std::string::npos &&
      std::ranges::count(model.outputs(), spec.output, &ValueInfo::name) == 0) {
    spec.label = spec.output.substr(bracket + 1, spec.output.size() - bracket - 2);
    spec.has_label = spec.label_may_be_index = true;
    spec.output.erase(bracket);
  }
  return spec;
}

}  // namespace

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

void read_options(const Arguments& arguments, columns::Spec& spec) {
  const Model& model = spec.models[0];
  InputOptions options(model, spec.inputs);
  options.read(arguments);
  if (std::ranges::any_of(spec.inputs, [](const InputSpec& input) { return !input.name.empty(); })) options.name_all();
  for (const std::string& setting : arguments.scores) spec.outputs.push_back(read_score(model, setting));
  if (spec.outputs.empty()) spec.outputs.push_back({"score"});
  if (arguments.per == "event") spec.per = rdf::Per::event;
  if (arguments.per == "object") spec.per = rdf::Per::object;
  if (arguments.per == "constituent") spec.per = rdf::Per::constituent;
  spec.fold = arguments.fold;
  spec.where = arguments.where;
  if (!arguments.otherwise.empty()) spec.otherwise = read_number<double>("--otherwise", arguments.otherwise);
}

}  // namespace inloop::cli
