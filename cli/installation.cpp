// Finding the installation from its library, so that it can be moved; and inloop config.
#include "installation.hpp"

#include <algorithm>

#include "core/os.hpp"
#include "core/text.hpp"
#include "report.hpp"

namespace inloop::cli {
namespace {

/// As one word of a shell's or a Makefile's command.
std::string escaped(const std::string& word) {
  constexpr std::string_view special = " \t\"'\\$&;|<>()*?[]{}#~`!";
  std::string result;
  for (const char c : word) result += special.find(c) == std::string_view::npos ? text(c) : text('\\', c);
  return result;
}

}  // namespace

std::filesystem::path library_path() { return std::filesystem::weakly_canonical(os::loaded_library("inloop")); }

std::filesystem::path include_folder() {
  return std::filesystem::weakly_canonical(library_path().parent_path() / INLOOP_LIB_TO_INCLUDE);
}

Status config(const Arguments& arguments) {
  const std::string folder = library_path().parent_path();
  const std::pair<bool, std::vector<std::string>> parts[] = {
      {arguments.cflags, {"-I" + include_folder().string()}},
      {arguments.libs, {library_path(), "-Wl,-rpath," + folder}},
      {arguments.cmake, {"-Dinloop_DIR=" + folder + "/cmake/inloop"}}};
  std::vector<std::string> words;
  for (const auto& [wanted, flags] : parts) {
    if (wanted) std::ranges::transform(flags, std::back_inserter(words), escaped);
  }
  if (words.empty() && !arguments.json) fail("config needs --cflags, --libs or --cmake");
  report(arguments,
         {{"cflags", parts[0].second},
          {"libs", parts[1].second},
          {"cmake", parts[2].second},
          {"include_folder", include_folder().string()},
          {"library_folder", folder}},
         joined(words, " ") + "\n");
  return Status::success;
}

}  // namespace inloop::cli
