// The layers of a Keras model, as its JSON nests them.
#include "formats/keras/layer.hpp"

#include <cmath>

#include "formats/limits.hpp"

namespace inloop::formats::keras {

bool Version::is_since(int least) const {
  if (major >= 3 && !minor) {
    fail("the result depends on the release of Keras 3, which its JSON does not tell; give the model's .keras file");
  }
  return major >= 3 && minor >= least;
}

Layer::Layer(const Json& description, std::size_t depth)
    : whole(description), config(description["config"]), kind(description["class_name"].string) {
  if (depth > limits::call_nesting) fail("layers are nested more than ", limits::call_nesting, " deep");
  name = (whole.find("name") ? whole : config).optional("name").string;
  // A class of the user's own may have the name of one of Keras's.
  const std::string& module = whole.optional("module").string;
  const std::string package = module.substr(0, module.find('.'));
  if (whole.find("module") && package != "keras" && package != "tf_keras") {
    fail("the code of ", quote(kind), ", from the module ", quote(module), ", is not in the file, and none is run; ",
         "export the model as a SavedModel");
  }
  if (is_model()) {
    const Json& layers = config.kind == Json::Kind::list ? config : config["layers"];
    for (const Json& layer : layers.items) parts.emplace_back(layer, depth + 1);
  } else if (kind == "TimeDistributed" || kind == "Bidirectional") {
    parts.emplace_back(config["layer"], depth + 1);
  }
  if (kind == "Bidirectional") {
    parts.emplace_back(config[config.find("backward_layer") ? "backward_layer" : "layer"], depth + 1);
  }
}

std::vector<const Json*> entries_of(const Json& value) {
  if (value.optional("class_name").string == "__tuple__") {
    const Json& items = value.find("items") ? value["items"] : value["config"];
    return entries_of(items.find("value") ? items["value"] : items);
  }
  if (value.kind != Json::Kind::list) return {&value};
  std::vector<const Json*> entries;
  for (const Json& item : value.items) entries.push_back(&item);
  return entries;
}

std::int64_t integer_of(const Json& value) {
  if (value.kind == Json::Kind::null) return graph::unknown;
  const double number = value.exact_number;
  if (value.kind != Json::Kind::number || number != std::floor(number) || std::abs(number) > INT32_MAX) {
    fail(value.key.empty() ? "an entry of a list" : quote(value.key), " must be a whole number");
  }
  return static_cast<std::int64_t>(number);
}

}  // namespace inloop::formats::keras
