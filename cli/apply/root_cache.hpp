// The code that reads ROOT files, compiled once for the user's ROOT and kept in their cache folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace inloop::cli {

class RootCache {
 public:
  /// For the source in this folder, and the ROOT that this process has loaded.
  explicit RootCache(const std::filesystem::path& source);

  /// Where the compiled module is, or is to be. Empty if there is no folder that only this user can write to.
  const std::string& module() const { return module_; }
  /// Tries the first of the compilers that is there, unless one has failed lately. Returns whether the module is made.
  bool compile(const std::vector<std::string>& compilers, std::vector<std::string> arguments) const;
  /// Keeps compile() from trying again for a day.
  void note_failure(const std::string& why) const;

 private:
  std::string log() const { return module_ + ".log"; }

  std::string module_;
};

}  // namespace inloop::cli
