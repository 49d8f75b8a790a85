// The code that reads ROOT files, compiled once for the user's ROOT and kept in their cache folder.
#include "apply/root_cache.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <optional>
#include <set>

#include "commands.hpp"
#include "core/files.hpp"
#include "core/os.hpp"
#include "core/text.hpp"
#include "recipe/model_files.hpp"
#include "signals.hpp"

namespace inloop::cli {
namespace {

namespace fs = std::filesystem;

/// Code is loaded from it, so nobody else may write there.
fs::path private_folder() {
  const fs::path named = os::environment_variable("XDG_CACHE_HOME");
  const fs::path folder =
      (named.is_absolute() ? named : fs::path(os::environment_variable("HOME")) / ".cache") / "inloop";
  if (!folder.is_absolute()) return {};
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status = {};
  const bool is_ours = stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid();
  return is_ours && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 ? folder : fs::path();
}

/// Changes with the source, and with ROOT's library.
std::string key_of(const fs::path& source) {
  const fs::path core = fs::canonical(os::loaded_library("Core"));
  std::string all =
      text(core.string(), " ", fs::file_size(core), " ", fs::last_write_time(core).time_since_epoch().count());
  for (const fs::path& file : std::set<fs::path>(fs::recursive_directory_iterator(source), {})) {
    if (fs::is_regular_file(file)) all += read_file(file);
  }
  return recipe::sha256(all).substr(0, 32);
}

/// Its status as waitpid gives it; nothing if there is no such program. It goes through no shell.
std::optional<int> run_program(std::vector<std::string> words, const std::string& output) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) return std::nullopt;
  return status;
}

}  // namespace

RootCache::RootCache(const fs::path& source) {
  const fs::path folder = private_folder();
  if (!folder.empty()) module_ = folder / text(source.filename().string(), "-", key_of(source), ".so");
}

bool RootCache::compile(const std::vector<std::string>& compilers, std::vector<std::string> arguments) const {
  std::error_code never_failed;
  const auto failed_at = fs::last_write_time(log(), never_failed);
  if (module_.empty() || (!never_failed && fs::file_time_type::clock::now() - failed_at < std::chrono::hours(24))) {
    return false;
  }
  try {
    OutputFile messages(log(), true, {});
    OutputFile module(module_, true, {}, remove_on_signal);
    arguments.insert(arguments.begin(), "");
    arguments.insert(arguments.end(), {"-o", module.draft()});
    for (const std::string& compiler : compilers) {
      arguments[0] = compiler;
      const std::optional<int> status = run_program(arguments, messages.draft());
      if (!status) continue;
      (*status == 0 ? module : messages).commit();
      return *status == 0;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the folder is full or read-only; the interpreter serves.
  }
  return false;
}

void RootCache::note_failure(const std::string& why) const {
  std::ofstream(log()) << why << '\n';
  std::error_code ignored;
  fs::remove(module_, ignored);
}

}  // namespace inloop::cli
