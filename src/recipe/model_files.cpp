// How a recipe's file names a model: by its path, its SHA-256 and its options.
#include "recipe/model_files.hpp"

#include <sha2.h>

#include <array>

#include "core/files.hpp"
#include "model/model_state.hpp"
#include "onnx/limits.hpp"
#include "recipe/fields.hpp"
#include "recipe/options.hpp"

namespace inloop::detail::recipe {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::string path;
  std::string sha256;
  std::map<std::string, std::string> external;  ///< The hashes of further files, by the names that the model gives.
  Json options = Json::object();
};

struct Mapping {
  static Json read(const std::string& /*key*/, const Json& value) { return value; }
  static Json write(const Json& value) { return value; }
};

constexpr auto entry_fields = [](auto& entry, const auto& field) {
  field("path", entry.path, Text());
  field("sha256", entry.sha256, Text());
  field("external", entry.external, Map<Text, std::string>());
  field("options", entry.options, Mapping());
};

/// A bare name of a library is the loader's to find, and stays as it is.
template <class Change>
void change_paths(Options& options, const Change& change) {
  const auto visit = [&](std::string& library) {
    if (library.find('/') != std::string::npos) library = fs::path(".") / change(library);
  };
  std::ranges::for_each(options.ort.custom_op_libraries, visit);
  std::ranges::for_each(options.ort.providers, visit, &Provider::library);
  if (!options.weights.empty()) options.weights = change(options.weights);
}

fs::path real_folder(const fs::path& file) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(file, error), error).parent_path();
}

/// Beside the recipe's real file, or else beside a link to it: caches keep each file of a folder as a link.
fs::path find_from(const fs::path& recipe, const std::string& path) {
  std::error_code error;
  const fs::path real = real_folder(recipe) / path;
  const fs::path linked = recipe.parent_path() / path;
  return !fs::exists(real, error) && fs::exists(linked, error) ? linked : real;
}

/// As the user spelt the two, unless a link makes that lead elsewhere.
std::string path_from(const fs::path& recipe, const fs::path& file) {
  std::error_code error;
  const fs::path whole = fs::absolute(file, error);
  const fs::path spelt =
      whole.lexically_normal().lexically_relative(fs::absolute(recipe, error).parent_path().lexically_normal());
  if (fs::equivalent(real_folder(recipe) / spelt, whole, error)) return spelt;
  return (fs::weakly_canonical(whole.parent_path(), error) / whole.filename()).lexically_relative(real_folder(recipe));
}

/// Empty unless that is a file, and its bytes are those that were loaded.
std::string hash_of_file(const std::string& path, std::optional<std::size_t> loaded_hash,
                         std::string_view loaded = {}) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return {};
  const std::string bytes = read_file(path, loaded_hash ? SIZE_MAX : loaded.size() + 1);
  return (loaded_hash ? std::hash<std::string>()(bytes) == loaded_hash : bytes == loaded) ? sha256(bytes) : "";
}

std::map<std::string, std::string> hashes_of_parts(const onnx::Source& source) {
  std::map<std::string, std::string> hashes;
  for (const auto& [location, bytes] : source.external) hashes[location] = sha256(bytes);
  for (const auto& [location, hash] : source.part_hashes) {
    hashes[location] = hash_of_file(onnx::path_of_part(source, location), hash);
  }
  return hashes;
}

Entry describe_files(const Model& model) {
  const onnx::Source& source = ModelState::of(model).source;
  Entry entry{source.path, hash_of_file(source.path, source.file_hash, source.bytes), hashes_of_parts(source),
              write_options(model.options())};
  if (std::ranges::any_of(entry.external, [](const auto& part) { return part.second.empty(); })) {
    entry = {.path = source.path, .options = entry.options};
  }
  return entry;
}

void check_hash(const std::string& file, const std::string& found, const std::string& wanted) {
  if (found == lower_case(wanted)) return;
  fail("the model's file ", quote(file), " has changed: its SHA-256 is ", found, ", and the recipe has ",
       printable(wanted), "; restore the file, or make the recipe again");
}

}  // namespace

std::string sha256(std::string_view bytes) {
  SHA2_CTX state;
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256Init(&state);
  SHA256Update(&state, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  SHA256Final(digest.data(), &state);
  return hexadecimal({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

Model load_model(const Json& given, const fs::path& recipe, const Json& options) {
  Entry entry;
  read_fields(given.is_string() ? Json{{"path", given}} : given, entry, entry_fields, "a model");
  if (entry.path.empty() || entry.path.find('\0') != std::string::npos) fail("each model needs a path");
  const fs::path path = onnx::main_file(find_from(recipe, entry.path));
  std::error_code error;
  if (!fs::exists(path, error)) {
    fail("the model ", quote(entry.path), " is missing: there is no ", quote(path.string()));
  }
  if (!fs::is_regular_file(path, error)) fail("the model ", quote(entry.path), " is not a regular file");
  // A larger one is refused below, without being read.
  if (!entry.sha256.empty() && fs::file_size(path, error) <= onnx::max_file_bytes) {
    check_hash(entry.path, sha256(read_file(path)), entry.sha256);
  }
  Options own = read_options(entry.options);
  change_paths(own, [&](const std::string& library) { return find_from(recipe, library); });
  const Model model(path, read_options(options, own));
  const auto external = entry.external.empty() ? entry.external : hashes_of_parts(ModelState::of(model).source);
  for (const auto& [location, hash] : entry.external) {
    const auto found = external.find(location);
    if (found == external.end()) fail("the model ", quote(entry.path), " has no external file ", quote(location));
    check_hash(location, found->second, hash);
  }
  return model;
}

Json entry_of(const Model& model, const fs::path& recipe) {
  Entry entry = describe_files(model);
  if (entry.path.empty()) {
    fail("the model ", quote(model.name()), " was not loaded from a file, and a recipe names each by its path");
  }
  if (entry.sha256.empty()) fail("the file ", quote(entry.path), " has changed or gone since the model was loaded");
  Options options = model.options();
  if (!options.ort.custom_op_domains.empty()) {
    fail("custom operator domains belong to this process and cannot be saved; use a library of them");
  }
  if (!options.weights.empty()) options.weights = ModelState::of(model).source.weights_path;
  change_paths(options, [&](const std::string& library) { return path_from(recipe, library); });
  entry.options = write_options(options);
  entry.path = path_from(recipe, entry.path);
  return write_fields(entry, entry_fields);
}

Json record_of(const Model& model) {
  Entry entry = describe_files(model);
  if (entry.sha256.empty()) {
    entry.path = model.name();
    entry.sha256 = sha256(ModelState::of(model).source.bytes);
  }
  return write_fields(entry, entry_fields);
}

}  // namespace inloop::detail::recipe
