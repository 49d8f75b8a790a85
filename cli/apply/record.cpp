// The part of an output's record that says what was computed.
#include "apply/record.hpp"

#include <cstdlib>

#include "inloop/system.hpp"
#include "recipe/file.hpp"
#include "recipe/inputs.hpp"
#include "recipe/model_files.hpp"
#include "recipe/settings.hpp"

namespace inloop::cli {
namespace {

/// Before recipes, a record had every field of the settings, with reals as text and choices as numbers.
class EarlierSettings {
 public:
  static recipe::Spec read(const Json& given, const std::vector<Model>& models) {
    Json settings = {{"per", choice(given.at("per"), {"auto", "event", "object", "constituent"})},
                     {"fold", unless_empty(given.at("fold"))},
                     {"where", unless_empty(given.at("where"))},
                     {"otherwise", real(given.at("otherwise"))}};
    for (const Json& input : given.at("inputs")) {
      settings["columns"][input.at("name").get<std::string>()] = columns(input);
    }
    for (const Json& output : given.at("outputs")) {
      settings["output"][output.at("column").get<std::string>()] = {
          {"output", unless_empty(output.at("output"))},
          {"index", output.at("index")},
          {"label", output.at("has_label") == output.at("label_may_be_index") ? Json() : output.at("label")}};
    }
    recipe::Spec spec = recipe::with_settings({.models = models}, settings);
    for (std::size_t i = 0; i < spec.outputs.size(); ++i) {
      const Json& output = given.at("outputs").at(i);
      if (output.at("label_may_be_index")) recipe::keep_class(spec, i, output.at("label"));
    }
    return spec;
  }

 private:
  static Json unless_empty(const Json& text) { return text.get<std::string>().empty() ? Json() : text; }
  static Json real(const Json& text) { return std::strtod(text.get<std::string>().c_str(), nullptr); }
  static Json choice(const Json& number, const std::vector<std::string>& names) { return names.at(number); }

  static Json columns(const Json& given) {
    if (!unless_empty(given.at("mask_of")).is_null()) {
      return {{"mask_of", given.at("mask_of")}, {"invert", given.at("invert")}};
    }
    Json input = {{"names", given.at("columns")},
                  {"pad_to", given.at("pad_to")},
                  {"truncate_to", given.at("truncate_to")},
                  {"features", choice(given.at("features"), {"auto", "first", "last"})},
                  {"output_names", given.value("output_names", Json())}};
    for (const Json& value : given.at("pad_values")) input["pad_value"].push_back(real(value));
    for (const auto& [key, value] : given.at("group").items()) {
      if (!value.is_string() || !unless_empty(value).is_null()) input["group"][key] = value;
    }
    const Json are_names = given.value("are_names", Json::array());
    for (std::size_t i = 0; i < given.at("scalings").size(); ++i) {
      Json& scaling = input["scalings"][i] = {{"is_name", i < are_names.size() && are_names[i]}};
      for (const auto& [key, value] : given.at("scalings")[i].items()) scaling[key] = real(value);
    }
    return input;
  }
};

/// An input's own columns may be spelt out or left to the model, and each branch has a name.
Json comparable(recipe::Spec spec) {
  for (const ValueInfo& info : spec.models[0].inputs()) {
    const auto input = std::ranges::find(spec.inputs, info.name, &recipe::InputSpec::name);
    if (input != spec.inputs.end() && input->are_defaults) input->columns = recipe::default_columns(info);
  }
  spec.names_outputs = true;
  // As a record holds it.
  return Json::parse(recipe::settings_of(spec).dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace

Json record_of(const Request& request) {
  Json record = {{"version", version()},
                 {"models", Json::array()},
                 {"recipe", request.recorded.is_null() ? recipe::record_of(request.spec) : request.recorded},
                 {"keep", request.kept}};
  for (const Model& model : request.spec.models) {
    const Json file = record["recipe"]["models"][record["models"].size()];
    // The second is of the model as it was read, with its options: a later release may read the same file differently.
    record["models"].push_back({{"name", model.name()},
                                {"sha256", file.at("sha256")},
                                {"serialized_sha256", recipe::sha256(model.serialize())}});
  }
  return record;
}

std::string difference(const Json& stored, const Json& wanted, const Request& request) {
  const auto is_alike = [](const Json& a, const Json& b) {
    return a.at("serialized_sha256") == b.at("serialized_sha256");
  };
  const Json models = stored.value("models", Json::array());
  if (!std::equal(models.begin(), models.end(), wanted["models"].begin(), wanted["models"].end(), is_alike)) {
    return "it was made with another model, or with other options for it";
  }
  const bool has_recipe = stored.contains("recipe");
  const Json& kept = (has_recipe ? stored : stored.at("settings")).at("keep");
  if (has_recipe && kept == wanted["keep"] && stored["recipe"] == wanted["recipe"]) return {};
  const recipe::Spec spec = has_recipe ? recipe::from_document(request.spec.models, stored["recipe"])
                                       : EarlierSettings::read(stored.at("settings"), request.spec.models);
  const bool is_same = kept == wanted["keep"] && comparable(spec) == comparable(request.spec);
  return is_same ? "" : "it was made with other columns or settings";
}

}  // namespace inloop::cli
