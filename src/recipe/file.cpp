// A recipe as a versioned document: in a user's file, in the record of `apply`, and on its way to another process.
#include "recipe/file.hpp"

#include <filesystem>
#include <utility>

#include "core/files.hpp"
#include "recipe/fields.hpp"
#include "recipe/model_files.hpp"
#include "recipe/options.hpp"
#include "recipe/settings.hpp"

namespace inloop::detail::recipe {
namespace {

/// Users keep these files. A key that an earlier release would misread needs a new version, and old ones still load.
constexpr std::size_t format_version = 1;
constexpr std::size_t max_models = 1024;

std::vector<std::string> document_keys() {
  std::vector<std::string> keys = setting_keys();
  keys.insert(keys.begin(), {"version", "models", "$schema"});
  return keys;
}

/// Models are JSON too, and may be large, so the keys at the start of a file decide.
bool is_recipe(const std::string& path) {
  constexpr std::size_t sample = 4096;
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  std::string start = naming(path, [&] { return read_file(path, sample); });
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    start.erase(0, 2);
    std::erase(start, '\0');
  }
  const std::string_view object = text_of_file(start);
  // In UBJSON a key opens with the type of its length.
  if (!object.starts_with('{') || object.substr(0, 2).find_first_of("iUIlL") == 1) return false;
  const std::vector<std::string> known = document_keys();
  std::string key;
  bool is_ours = false;
  const auto note = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) key = value;
    // XGBoost's version is a list.
    const bool counts = key != "version" || event == Json::parse_event_t::value;
    is_ours = is_ours || (depth == 1 && counts && std::ranges::count(known, key) != 0);
    return depth <= 1;
  };
  std::ignore = Json::parse(object, note, false);
  return is_ours || key.empty();
}

void check_document(const Json& document) {
  const auto version = document.find("version");
  if (version == document.end()) {
    check_keys(document, document_keys(), "a recipe");
    fail("a recipe needs a \"version\", which is ", format_version, " for this inloop");
  }
  if (!version->is_number_integer() || *version < 1) refuse("version", *version, text(format_version));
  if (*version > format_version) {
    fail("the recipe has version ", shown(*version), ", and this inloop reads up to version ", format_version,
         "; upgrade inloop");
  }
  check_keys(document, document_keys(), "a recipe");
}

/// A file may have its models as a list of lists, in place of the sizes of those.
void flatten_ensembles(Json& entries, Json& document) {
  if (document.contains("ensembles")) fail("a recipe whose models are a list of lists has no \"ensembles\"");
  for (const Json& fold : std::exchange(entries, Json::array())) {
    const Json members = fold.is_array() ? fold : Json::array({fold});
    entries.insert(entries.end(), members.begin(), members.end());
    document["ensembles"].push_back(members.size());
  }
}

Spec load(const std::string& path, const Json& options) {
  Json document = parse_json(read_file(path, max_json_bytes + 1));
  check_document(document);
  Json entries = document.value("models", Json::array());
  if (!entries.is_array()) entries = Json::array({entries});
  if (std::ranges::any_of(entries, &Json::is_array)) flatten_ensembles(entries, document);
  if (entries.empty()) fail("a recipe needs \"models\": a list of their paths");
  if (entries.size() > max_models) fail("the recipe is past the limit of ", max_models, " models");
  std::vector<Model> models;
  for (const Json& entry : entries) models.push_back(load_model(entry, path, options));
  Spec spec = from_document(std::move(models), document);
  spec.files = {std::filesystem::absolute(path)};
  return spec;
}

template <class Entry>
Json with_models(const Spec& spec, const Entry& entry) {
  Json document = {{"version", format_version}, {"models", Json::array()}};
  for (const Model& model : spec.models) document["models"].push_back(entry(model));
  document.update(settings_of(spec));
  return document;
}

std::vector<std::string> files_of_models(const Spec& spec) {
  std::vector<std::string> files;
  for (const Model& model : spec.models) std::ranges::move(detail::files_of(model), std::back_inserter(files));
  return files;
}

}  // namespace

Spec open(const std::string& path, const Json& options) {
  if (path.find('\0') == std::string::npos && is_recipe(path)) return naming(path, [&] { return load(path, options); });
  return {.models = {Model(path, read_options(options))}};
}

void save(const Spec& spec, const std::string& path) {
  const std::string contents = naming("cannot save " + quote(path), [&] {
    if (spec.models.size() > max_models) fail("the recipe is past the limit of ", max_models, " models");
    std::string written = write_json(with_models(spec, [&](const Model& model) { return entry_of(model, path); }));
    if (written.size() > max_json_bytes) fail("the recipe is past the limit of ", max_json_bytes, " bytes");
    return written;
  });
  // A recipe may replace the one that it was loaded from.
  std::vector<std::string> spared = files_of(spec);
  if (std::ranges::count_if(spec.files, is_recipe) != 0) spared = files_of_models(spec);
  OutputFile(path, true, spared).commit(contents);
}

std::vector<std::string> files_of(const Spec& spec) {
  std::vector<std::string> files = files_of_models(spec);
  files.insert(files.end(), spec.files.begin(), spec.files.end());
  return files;
}

Json document_of(const Spec& spec) {
  Json document = {{"version", format_version}};
  document.update(settings_of(spec));
  return document;
}

Json record_of(const Spec& spec) {
  return with_models(spec, [](const Model& model) { return record_of(model); });
}

Spec from_document(std::vector<Model> models, const Json& document) {
  check_document(document);
  Json settings = document;
  for (const char* key : {"version", "models", "$schema"}) settings.erase(key);
  return with_settings({.models = std::move(models)}, settings);
}

}  // namespace inloop::detail::recipe
