// A request as JSON: the form in which an output records it, and in which Python's inloop.apply hands it over.
#include "apply/request.hpp"

#include <mbedtls/sha256.h>

#include <array>
#include <charconv>
#include <filesystem>

#include "text.hpp"

#include "report.hpp"

namespace inloop::cli {
namespace {

using namespace columns;

/// For a field that earlier records lack, so that a request which does not use it matches them.
constexpr bool omitted_if_empty = true;

template <class Field>
void fields(GroupSpec& group, const Field& field) {
  field("index", group.index);
  field("count", group.count);
  field("sort_by", group.sort_by);
  field("whole_event", group.whole_event, omitted_if_empty);
}

template <class Field>
void fields(Scaling& scaling, const Field& field) {
  field("median", scaling.median);
  field("factor", scaling.factor);
  field("lower", scaling.lower);
  field("upper", scaling.upper);
  field("replacement", scaling.replacement);
}

template <class Field>
void fields(InputSpec& input, const Field& field) {
  field("name", input.name);
  field("columns", input.columns);
  field("pad_to", input.pad_to);
  field("pad_values", input.pad_values);
  field("truncate_to", input.truncate_to);
  field("features", input.features);
  field("group", input.group);
  field("scalings", input.scalings);
  field("mask_of", input.mask_of);
  field("invert", input.invert);
  field("are_names", input.are_names, omitted_if_empty);
  field("output_names", input.output_names, omitted_if_empty);
}

template <class Field>
void fields(OutputSpec& output, const Field& field) {
  field("column", output.column);
  field("output", output.output);
  field("index", output.index);
  field("label", output.label);
  field("has_label", output.has_label);
  field("label_may_be_index", output.label_may_be_index);
}

template <class Field>
void fields(Spec& spec, const Field& field) {
  field("inputs", spec.inputs);
  field("outputs", spec.outputs);
  field("per", spec.per);
  field("fold", spec.fold);
  field("where", spec.where);
  field("otherwise", spec.otherwise);
}

template <class T>
concept Plain = std::is_scalar_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<bool>>;

/// A real is text, since JSON has no NaN and no infinity. A length that was not given is null.
template <class T>
Json written(T value) {  // NOLINT(performance-unnecessary-value-param): the lists of fields take a mutable one
  if constexpr (std::is_same_v<T, double>) {
    std::array<char, 32> digits;
    return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  } else if constexpr (std::is_same_v<T, std::size_t>) {
    return value == unset ? Json() : Json(value);
  } else if constexpr (Plain<T>) {
    return value;
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(written(item));
    return list;
  } else {
    Json object;
    fields(value, [&](const char* name, const auto& field, bool may_omit = false) {
      const Json json = written(field);
      if (!may_omit || (json != false && !json.empty())) object[name] = json;
    });
    return object;
  }
}

/// What is null or left out keeps its default.
template <class T>
void read(const Json& json, T& value) {
  if (json.is_null()) return;
  if constexpr (std::is_same_v<T, double>) {
    value = std::strtod(json.get<std::string>().c_str(), nullptr);
  } else if constexpr (Plain<T>) {
    value = json.get<T>();
  } else if constexpr (std::ranges::range<T>) {
    for (const Json& item : json) read(item, value.emplace_back());
  } else {
    fields(value,
           [&](const char* name, auto& field, bool /*may_omit*/ = false) { read(json.value(name, Json()), field); });
  }
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, 32> digest = {};
  mbedtls_sha256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data(), 0);
  std::string digits;
  for (const unsigned byte : digest) digits += text(std::hex, byte / 16, byte % 16);
  return digits;
}

}  // namespace

Request::Request(const Arguments& arguments) : model_paths{arguments.model} {
  model_paths.insert(model_paths.end(), arguments.more_models.begin(), arguments.more_models.end());
  const Json given = arguments.request.empty() ? Json::object() : Json::parse(read_file(arguments.request));
  const std::vector<bool> serialized = given.value("serialized", std::vector<bool>(model_paths.size()));
  for (std::string& path : model_paths) {
    const bool is_serialized = serialized.at(spec.models.size());
    spec.models.push_back(is_serialized ? Model::deserialize(read_file(std::exchange(path, {})))
                                        : Model(path, arguments.options));
  }
  arguments.request.empty() ? read_options(arguments, spec) : read(given, spec);
  files = given.value("files", files);
  files.insert(files.end(), {arguments.request, arguments.preprocess});
  for (const Model& model : spec.models) std::ranges::move(detail::files_of(model), std::back_inserter(files));
  kept = given.value("keep", kept);
  for (const std::string& list : arguments.keep) {
    for (const std::string& name : split(list, ',')) kept.push_back(trimmed(name));
  }
}

Json Request::describe_models() const {
  Json models = Json::array();
  for (const Model& model : spec.models) {
    const std::string& path = model_paths[models.size()];
    Json& entry = models.emplace_back(Json{{"name", model.name()}});
    // A pipe cannot be read again.
    if (std::error_code error; std::filesystem::is_regular_file(path, error)) entry["sha256"] = sha256(read_file(path));
    entry["serialized_sha256"] = sha256(model.serialize());
  }
  return models;
}

Json Request::describe_settings() const {
  Json settings = written(spec);
  settings["keep"] = kept;
  return settings;
}

}  // namespace inloop::cli
