// A temporary folder, for the targets whose input is a file among others.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

struct Folder {
  Folder() {
    std::string name = std::filesystem::temp_directory_path() / "inloop-fuzz-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) std::abort();
    path = name;
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  /// Returns the file's path.
  std::string write(const char* name, std::string_view bytes) const {
    std::ofstream(path / name, std::ios::binary) << bytes;
    return path / name;
  }

  std::filesystem::path path;
};
