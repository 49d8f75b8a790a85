// Reading files, and writing them whole or not at all.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "inloop/error.hpp"

namespace inloop {

class INLOOP_API InputFile {
 public:
  /// `what` stands for the file in errors.
  InputFile(const std::string& path, std::string what);

  /// Zero for a pipe.
  std::size_t size() const { return size_; }
  /// Appends up to `count` bytes, and returns whether there were that many.
  bool read(std::string& bytes, std::size_t count);
  /// Appends the rest, but stops once `bytes` has `most`.
  void read_rest(std::string& bytes, std::size_t most = SIZE_MAX);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  [[noreturn]] void fail_with_errno() const;

  std::string what_;
  std::unique_ptr<std::FILE, Close> file_;
  std::size_t size_ = 0;
};

/// The first `most` bytes.
INLOOP_API std::string read_file(const std::string& path, std::size_t most = SIZE_MAX);

/// It is written under a hidden name in its own folder, which is removed unless commit() is reached.
class INLOOP_API OutputFile {
 public:
  /// Is told the hidden name before that file is made, and an empty one once it is gone.
  using Watcher = void (*)(const std::string& draft);

  /// Throws if `path` is one of `inputs`, or exists and `replace` is false.
  OutputFile(const std::string& path, bool replace, const std::vector<std::string>& inputs, Watcher watcher = nullptr);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// An absolute path, of an empty file.
  const std::string& draft() const { return draft_; }
  void commit();
  /// Writes the draft first.
  void commit(std::string_view contents);

 private:
  [[noreturn]] void fail_with_errno() const;

  std::string given_;
  std::string path_;
  std::string draft_;
  bool replace_;
  Watcher watcher_;
};

}  // namespace inloop
