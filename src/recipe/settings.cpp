// From the settings that any front end or a file gives, to a recipe; and back.
#include "recipe/settings.hpp"

#include <array>
#include <charconv>

#include "recipe/checks.hpp"
#include "recipe/fields.hpp"
#include "recipe/inputs.hpp"
#include "recipe/models.hpp"
#include "recipe/over.hpp"

namespace inloop::detail::recipe {
namespace {

/// The settings that are not among the fields.
constexpr std::array own_keys = {"columns", "model_columns", "rename", "output", "index", "label"};

constexpr auto spec_fields = [](auto& spec, const auto& field) {
  field("per", spec.per, Choice<Per>{{"auto", "event", "object", "constituent"}});
  field("fold", spec.fold, Expression());
  field("where", spec.where, Expression());
  field("otherwise", spec.otherwise, Real());
  field("over", spec.over, Over());
  field("best", spec.best, Expression());
  field("combine", spec.combine, Choice<Combine>{{"", "mean", "median"}});
  field("ensembles", spec.ensembles, List<Count>());
};

constexpr auto group_fields = [](auto& group, const auto& field) {
  field("index", group.index, Expression());
  field("count", group.count, Expression());
  field("sort_by", group.sort_by, Expression());
  field("whole_event", group.whole_event, Flag());
};

constexpr auto scaling_fields = [](auto& scaling, const auto& field) {
  field("median", scaling.median, Real());
  field("factor", scaling.factor, Real());
  field("lower", scaling.lower, Real());
  field("upper", scaling.upper, Real());
  field("replacement", scaling.replacement, Real());
  field("is_name", scaling.is_name, Flag());
};

struct PadValues : List<Real> {
  Json write(const std::vector<double>& values) const {
    const auto is_zero = [](double value) { return value == 0 && !std::signbit(value); };
    if (values.size() == 1 && !is_zero(values[0])) return Real::write(values[0]);
    return std::ranges::all_of(values, is_zero) ? Json() : List::write(values);
  }
};

constexpr List<Expression> column_list{{.may_be_empty = true}};

constexpr auto input_fields = [](auto& input, const auto& field) {
  field("names", input.columns, column_list);
  field("pad_to", input.pad_to, Count());
  field("pad_value", input.pad_values, PadValues());
  field("truncate_to", input.truncate_to, Count());
  field("features", input.features, Choice<Features>{{"auto", "first", "last"}});
  field("group", input.group, Struct<GroupSpec, group_fields>());
  field("where", input.where, Expression());
  field("sort_by", input.sort_by, Expression());
  field("mean", input.means, List<Real>());
  field("std", input.deviations, List<Real>());
  field("row_shape", input.row_shape, List<Count>());
  field("scalings", input.scalings, List<Struct<Scaling, scaling_fields>>());
  field("output_names", input.output_names, List<Text>());
  field("mask_of", input.mask_of, Text());
  field("invert", input.invert, Flag());
};

constexpr auto output_fields = [](auto& output, const auto& field) {
  field("output", output.output, Text());
  field("index", output.index, Count());
  field("label", output.label, Label());
};

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

InputSpec read_input(const std::string& name, const Json& given, std::vector<std::string>& files) {
  InputSpec input{.name = name};
  if (!given.is_object()) {
    input.columns = column_list.read("a column", given);
    return input;
  }
  // read_weaver() notes where it read them, so that nothing replaces that file.
  Json own = given;
  if (const Json& file = member(given, "file"); file.is_string()) {
    files.push_back(file);
    own.erase("file");
  }
  read_fields(own, input, input_fields, name.empty() ? "the columns" : "the columns of " + quote(name));
  input.are_defaults = member(given, "names").is_null() && input.mask_of.empty();
  if (!member(given, "group").is_null() && input.group.index.empty() != input.group.whole_event) {
    fail(input.group.whole_event ? "the whole event's set has no index" : "a group needs an index");
  }
  return input;
}

std::vector<InputSpec> read_inputs(const Json& columns, std::vector<std::string>& files) {
  if (columns.is_null()) return {};
  if (!columns.is_object()) return {read_input("", columns, files)};
  std::vector<InputSpec> inputs;
  for (const auto& [name, given] : columns.items()) inputs.push_back(read_input(name, given, files));
  return inputs;
}

void add_renames(Spec& spec, const Json& columns) {
  Renames renames;
  for (const InputSpec& input : read_inputs(columns, spec.files)) {
    if (input.name.empty() || !is_one_column(input)) {
      fail("a recipe has its own columns; to replace some, give each by name, with one column or formula");
    }
    if (!renames.emplace(input.name, input.columns[0]).second) fail(quote(input.name), " is given twice");
  }
  if (!renames.empty()) spec.renames.push_back(std::move(renames));
}

OwnColumns placed(const Model& model, const Json& columns, std::vector<std::string>& files) {
  Spec alone{.models = {model}};
  place_inputs(alone, read_inputs(columns, files));
  return {std::move(alone.inputs), std::move(alone.variables)};
}

/// The shared columns serve the models that have none of their own. If there are no such models, they rename.
void read_columns(Spec& spec, const Json& shared, const Json& of_each) {
  if (!of_each.is_null()) {
    if (spec.is_whole || !of_each.is_array() || of_each.size() != spec.models.size()) {
      fail("model_columns must be a list, with the columns of each of the ", spec.models.size(), " models");
    }
    spec.own_columns.resize(spec.models.size());
    for (std::size_t i = 0; i < of_each.size(); ++i) {
      if (!of_each[i].is_null()) spec.own_columns[i] = placed(spec.models[i], of_each[i], spec.files);
    }
  }
  if (spec.is_whole) return add_renames(spec, shared);
  if (spec.own_columns.empty()) return place_inputs(spec, read_inputs(shared, spec.files));
  bool is_used = false;
  for (std::size_t i = 0; i < spec.models.size(); ++i) {
    if (!spec.own_columns[i].inputs.empty()) continue;
    spec.own_columns[i] = placed(spec.models[i], shared, spec.files);
    is_used = true;
  }
  if (!is_used) add_renames(spec, shared);
  spec.inputs = spec.own_columns[0].inputs;
  spec.variables = spec.own_columns[0].variables;
  if (spec.models.size() == 1) spec.own_columns.clear();
}

/// `given` may name one of the recipe's own outputs, and starts from that, or from its only one.
OutputSpec read_output(const Spec& base, const std::string& column, const Json& given) {
  OutputSpec own;
  if (given.is_object()) read_fields(given, own, output_fields, "the output of " + quote(column));
  if (!given.is_object()) own.output = Text::read("output", given);
  const auto named = std::ranges::find(base.outputs, own.output.empty() ? column : own.output, &OutputSpec::column);
  OutputSpec output = own;
  if (base.names_outputs && named != base.outputs.end()) {
    output = *named;
  } else if (own.output.empty() && base.outputs.size() == 1) {
    output = base.outputs[0];
  } else if (own.output.empty()) {
    fail("the recipe has the results ", join(base.outputs, [](const OutputSpec& each) { return quote(each.column); }),
         "; say which is meant, or give no name to get them all");
  }
  if (own.index != unset || own.label) std::tie(output.index, output.label) = std::tie(own.index, own.label);
  output.column = column;
  return output;
}

void read_outputs(Spec& spec, const Json& settings, const Json& name) {
  Json keywords = Json::object();
  for (const char* key : {"output", "index", "label"}) {
    if (!member(settings, key).is_null()) keywords[key] = settings[key];
  }
  const Json& several = name.is_object() ? name : member(settings, "output");
  if (several.is_object()) {
    if (keywords.size() > (name.is_object() ? 0 : 1) || name.is_string()) {
      fail("with several new columns, give output, index and label in each one's Output");
    }
    std::vector<OutputSpec> outputs;
    for (const auto& [column, given] : several.items()) outputs.push_back(read_output(spec, column, given));
    spec.outputs = std::move(outputs);
    spec.names_outputs = true;
  } else if (!name.is_null() || !keywords.empty()) {
    if (!name.is_null() && !name.is_string()) fail("expected a name for the new column, got ", shown(name));
    spec.outputs = {read_output(spec, name.is_null() ? OutputSpec().column : name.get<std::string>(), keywords)};
    spec.names_outputs = name.is_string();
  }
}

Json write_columns(const Spec& spec) {
  Json columns = Map<Expression, std::string>().write(spec.variables);
  const bool has_own = !std::ranges::all_of(spec.inputs, [&](const InputSpec& input) {
    return has_default(spec.models[0], input.name) || settings_of(input).empty();
  });
  for (const InputSpec& input : spec.inputs) {
    Json given = settings_of(input);
    if (given.size() == 1 && given.contains("names")) given = Json(given["names"]);
    if (given.is_array() && spec.inputs.size() == 1 && spec.models[0].inputs().size() == 1) return given;
    if (has_own || has_default(spec.models[0], input.name)) append(columns, input.name, std::move(given));
  }
  return columns;
}

}  // namespace

const std::vector<PlainSetting>& plain_settings() {
  static const std::vector<PlainSetting> all = {
      {"per", "event|object|constituent", "What one call scores, where the model leaves doubt"},
      {"fold", "FORMULA", "The position of the one model that runs"},
      {"where", "FORMULA", "Score only these events or objects"},
      {"otherwise", "X", "What the others get (default: nan)", true},
      {"best", "FORMULA", "Keep only the combination or object for which this is largest"},
      {"combine", "mean|median", "Run all the models, and combine their outputs"},
  };
  return all;
}

std::vector<std::string> setting_keys() {
  std::vector<std::string> keys = {own_keys.begin(), own_keys.end()};
  const Spec plain;
  spec_fields(plain, [&](const char* key, const auto&, const auto&) { keys.emplace_back(key); });
  return keys;
}

Spec with_own_columns(Spec model, const Json& columns) {
  if (model.is_whole || model.models.size() != 1 || !model.own_columns.empty()) {
    fail("columns of its own go with one model, and not with a recipe or a list");
  }
  model.own_columns = {naming(model.models[0].name(), [&] { return placed(model.models[0], columns, model.files); })};
  return model;
}

Spec with_settings(Spec base, const Json& settings, const Json& name) {
  if (base.models.empty()) fail("no model was given: the list of models is empty");
  naming(base.models[0].name(), [&] {
    check_keys(settings, setting_keys(), "a recipe");
    Json own = settings;
    for (const char* key : own_keys) own.erase(key);
    read_fields(own, base, spec_fields, "a recipe");
    if (base.combine == Combine::none && base.ensembles.size() == 1) base.ensembles.clear();
    read_columns(base, member(settings, "columns"), member(settings, "model_columns"));
    const Json& renames = member(settings, "rename");
    for (const Json& layer : renames.is_array() ? renames : Json::array({renames})) add_renames(base, layer);
    read_outputs(base, settings, name);
    base.is_whole = true;
    check(base);
  });
  return base;
}

Json settings_of(const InputSpec& input) { return write_fields(input, input_fields); }

Json settings_of(const Spec& spec) {
  Json settings = Json::object();
  for (std::size_t i = 0; i < spec.own_columns.size(); ++i) {
    settings["model_columns"].push_back(write_columns(model_alone(spec, i)));
  }
  if (Json columns = write_columns(spec); !columns.empty() && spec.own_columns.empty()) {
    settings["columns"] = std::move(columns);
  }
  if (!spec.renames.empty()) {
    const Json layers = List<Map<Expression, std::string>>().write(spec.renames);
    settings["rename"] = layers.size() == 1 ? layers[0] : layers;
  }
  if (spec.names_outputs) {
    Json& outputs = settings["output"] = Json::object();
    for (const OutputSpec& output : spec.outputs) {
      const Json given = write_fields(output, output_fields);
      append(outputs, output.column, given.size() == 1 && !output.output.empty() ? Json(output.output) : given);
    }
  } else {
    settings.update(write_fields(spec.outputs[0], output_fields));
  }
  settings.update(write_fields(spec, spec_fields));
  return settings;
}

void keep_class(Spec& spec, std::size_t output, const std::string& label_or_index) {
  OutputSpec& kept = spec.outputs.at(output);
  const Model& model = spec.models[0];
  const bool is_label = !model.outputs()[find_output(model, kept.output)].labels.empty() ||
                        std::ranges::count(output_names(spec), label_or_index) != 0;
  std::uint32_t index = 0;
  const char* const last = label_or_index.data() + label_or_index.size();
  const auto [end, error] = std::from_chars(label_or_index.data(), last, index);
  const bool is_index = !is_label && error == std::errc() && end == last && index <= INT32_MAX;
  kept.index = is_index ? index : unset;
  kept.label = is_index ? std::nullopt : std::optional(label_or_index);
}

}  // namespace inloop::detail::recipe
