// Reading @lists, and pairing inputs with the files of a folder.
#include "apply/paths.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/files.hpp"
#include "core/text.hpp"

namespace inloop::cli {
namespace {

namespace fs = std::filesystem;

bool exists(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error);
}

void read_list(const std::string& path, std::vector<std::string>& paths) {
  std::string contents = read_file(path);
  if (contents.find('\0') != std::string::npos) {
    fail(printable(path), ": a list of files must be UTF-8 text, but this is UTF-16 or not text");
  }
  std::ranges::replace(contents, '\r', '\n');
  const std::size_t before = paths.size();
  for (const std::string& whole : split(text_of_file(contents), '\n')) {
    const std::string line(trimmed(whole));
    if (line.empty() || line.starts_with('#')) continue;
    const bool is_quoted = line.size() > 1 && line.starts_with('"') && line.ends_with('"');
    paths.push_back(is_quoted ? line.substr(1, line.size() - 2) : line);
  }
  if (paths.size() == before) fail(printable(path), ": the list names no file");
}

/// A URL's options are no part of it.
std::string file_name(std::string path) {
  constexpr std::string_view local = "file:";
  const bool is_url = (path.starts_with(local) || path.find("://") != std::string::npos) && !exists(path);
  if (is_url && path.starts_with(local)) path.erase(0, local.size());
  return fs::path(is_url ? path.substr(0, path.find('?')) : path).filename();
}

}  // namespace

std::vector<std::string> expand_lists(const std::vector<std::string>& arguments, std::vector<std::string>& lists) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) {
    argument.starts_with('@') && !exists(argument) ? read_list(lists.emplace_back(argument.substr(1)), paths)
                                                   : paths.push_back(argument);
  }
  return paths;
}

FriendPaths find_friend(const std::string& setting, const std::vector<std::string>& inputs,
                        std::vector<std::string>& lists) {
  const std::size_t equals = setting.find_first_of("=/:");
  const bool has_name = equals != std::string::npos && setting[equals] == '=' && !exists(setting);
  const std::string path = has_name ? setting.substr(equals + 1) : setting;
  std::error_code error;
  FriendPaths found{has_name ? setting.substr(0, equals) : "",
                    fs::is_directory(path, error) ? namesakes_in(path, inputs) : expand_lists({path}, lists)};
  if (found.paths.size() != 1 && found.paths.size() != inputs.size()) {
    fail("--friend ", printable(setting), " has ", found.paths.size(), " files for ", inputs.size(), " inputs");
  }
  return found;
}

std::vector<std::string> namesakes_in(const std::string& folder, const std::vector<std::string>& inputs) {
  std::vector<std::string> paths;
  std::map<std::string, const std::string*> owners;
  for (const std::string& input : inputs) {
    const auto [owner, is_new] = owners.try_emplace(paths.emplace_back(fs::path(folder) / file_name(input)), &input);
    if (!is_new) {
      fail(printable(*owner->second), " and ", printable(input), " have the same name, so ", printable(owner->first),
           " cannot be the friend of both; give each its own folder, in separate runs");
    }
  }
  return paths;
}

}  // namespace inloop::cli
