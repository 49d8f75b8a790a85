// Reading a model's file and its external weights from disk.
#include "onnx/files.hpp"

#include <filesystem>
#include <system_error>

#include "core/files.hpp"
#include "core/text.hpp"
#include "onnx/limits.hpp"

namespace inloop::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view saved_model = "saved_model.pb";

fs::path weights_path(const Source& source, const fs::path& relative) {
  std::error_code error;
  const bool is_beside_file = fs::exists(source.folder / relative, error) || source.link_folder.empty();
  return (is_beside_file ? source.folder : source.link_folder) / relative;
}

}  // namespace

std::vector<std::string> files_of(const Source& source) {
  if (source.path.empty()) return {};
  std::vector<std::string> paths = {source.path};
  for (const auto& [location, bytes] : source.external) paths.push_back(path_of_part(source, location));
  for (const auto& [location, hash] : source.part_hashes) paths.push_back(path_of_part(source, location));
  return paths;
}

std::string path_of_part(const Source& source, const std::string& location) {
  if (!source.weights_path.empty()) return source.weights_path;
  return weights_path(source, fs::path(location).lexically_normal());
}

std::string main_file(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error) && fs::exists(fs::path(path) / saved_model, error)
             ? (fs::path(path) / saved_model).string()
             : path;
}

Source read_source(const std::string& given, void (*check_start)(std::string_view start, std::size_t size)) {
  if (given.find('\0') != std::string::npos) {
    fail("the path holds a zero byte; load a model's contents with from_bytes");
  }
  const std::string path = main_file(given);
  std::error_code error;
  if (fs::is_directory(path, error)) fail(quote(path), " is a directory, and has no ", saved_model);
  InputFile file(path, "the file " + quote(path));

  Source source;
  source.name = fs::path(path).filename();
  source.path = fs::absolute(path, error);
  source.link_folder = fs::path(source.path).parent_path();
  if (source.name == saved_model) {
    source.name = (fs::path(source.link_folder).lexically_normal() / "").parent_path().filename();
  }
  source.folder = fs::canonical(path, error).parent_path();
  if (error) source.folder = source.link_folder;

  file.read(source.bytes, 4096);
  check_start(source.bytes, file.size());
  if (file.size() <= max_file_bytes) file.read_rest(source.bytes, max_file_bytes + 1);
  if (file.size() > max_file_bytes || source.bytes.size() > max_file_bytes) {
    fail("the file is larger than the limit of 2 GiB; store the weights as external data");
  }
  return source;
}

std::string read_weights(const Source& source, const std::string& location) {
  const std::string what = "the external weight file " + quote(location);
  // The name is judged, not where links lead: model caches are folders of links into a common store.
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || location.find('\0') != std::string::npos) fail(what, " has no valid name");
  if (relative.is_absolute() || *relative.begin() == "..") fail(what, " is outside the model's folder");
  if (source.folder.empty()) fail("the model needs ", what, ", so it must be loaded from its path, not from bytes");

  std::error_code error;
  const fs::path path = weights_path(source, relative);
  if (!fs::exists(path, error) && !error) fail(what, " is missing from ", quote(source.folder));
  if (!fs::is_regular_file(path, error) && !error) fail(what, " is not a regular file");
  InputFile file(path, what);
  std::string bytes;
  file.read(bytes, file.size());
  if (bytes.starts_with("version https://git-lfs")) {
    fail(what, " is a Git LFS pointer; fetch the real file with `git lfs pull`");
  }
  return bytes;
}

}  // namespace inloop::onnx
