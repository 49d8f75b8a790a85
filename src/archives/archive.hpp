// What a Keras file holds. A module reads it, so that HDF5 enters only the processes that need it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace inloop {

struct Archive {
  struct Array {
    std::vector<std::int64_t> shape;
    std::vector<double> values;
  };

  /// The JSON members of a ZIP archive, by their names.
  std::map<std::string, std::string> texts;
  /// Of the HDF5 file, or of the one in that archive. A path has no slash before it.
  std::map<std::string, Array> arrays;
  /// The attributes of groups that are strings or lists of them, by "path@name".
  std::map<std::string, std::vector<std::string>> attributes;
  /// If it is not empty, the rest means nothing.
  std::string problem;
};

/// The module's one function, from the bytes of an HDF5 file or of a ZIP archive.
extern "C" [[gnu::visibility("default")]] void inloop_read_archive(const std::string_view* bytes, Archive* archive);

}  // namespace inloop
