// Reading a model's files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// Everything that a model was loaded from, so that it can be compiled again or sent elsewhere without its files.
struct Source {
  std::string name;   ///< The file's name, for errors.
  std::string bytes;  ///< The ONNX file.
  /// Where external weights are looked for; empty for a model that came as bytes.
  std::string folder;
  /// The contents of the external weight files, by the location that the model gives.
  std::map<std::string, std::string> external;
  /// Where they are looked for next: the folder of the path as it was given, which may be a link to the file.
  std::string link_folder;
  /// The file that it came from, if it did. It is not serialized.
  std::string path;
  /// Of that file, if `bytes` are not its own. It tells whether the file is still the same, and is not serialized.
  std::optional<std::size_t> file_hash;
  /// The same of the further files that it was converted from, by their paths within its folder.
  std::map<std::string, std::size_t> part_hashes;
  /// Of the one part, if the user has named it, and not the model.
  std::string weights_path;
  /// The XGBoost or LightGBM file that `bytes` were made from, where some calls need it read in another way.
  std::string original;
};

// Errors are thrown without the model's name, which the caller adds.

/// Reads the model's own file. `check_start` gets its first 4096 bytes and its size, so that it can refuse a large
/// file before the rest is read.
Source read_source(const std::string& path, void (*check_start)(std::string_view start, std::size_t size));

/// The model's own file: that of a SavedModel if `path` is its folder, and otherwise `path`.
std::string main_file(const std::string& path);
/// The path of a further file, such as one of external weights.
std::string path_of_part(const Source& source, const std::string& location);

/// The paths of the model's own file and of its external weights; none if it came as bytes.
std::vector<std::string> files_of(const Source& source);

/// Parses and checks the model. Reads into `source.external` the weight files that it lacks.
Model parse(Source& source);

/// Parses again a source that has been parsed before.
Model reparse(const Source& source);

}  // namespace inloop::onnx
