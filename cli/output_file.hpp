// Output files that are never left half written.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace inloop::cli {

/// A file that appears whole or not at all. It is written under a hidden name in its own folder, which is removed
/// unless commit() is reached. One may exist at a time.
class OutputFile {
 public:
  /// Throws if `path` is one of `inputs`, or exists and `replace` is false.
  OutputFile(const std::string& path, bool replace, const std::vector<std::string>& inputs);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// An absolute path, of an empty file.
  const std::string& draft() const { return draft_; }
  void commit();

 private:
  [[noreturn]] void fail_with_errno() const;

  std::string given_;
  std::filesystem::path path_;
  std::string draft_;
  bool replace_;
};

/// Makes the signals that end the process remove the draft first.
void clean_up_on_signals();

}  // namespace inloop::cli
