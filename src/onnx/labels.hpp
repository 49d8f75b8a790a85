// The names of an input's variables or an output's classes, kept in a file's metadata as a JSON list of strings.
#pragma once

#include <string>
#include <vector>

namespace inloop::onnx {

/// The metadata's key for the input or output of this name.
inline std::string labels_key(const std::string& value) { return "inloop.labels." + value; }

std::string write_labels(const std::vector<std::string>& labels);
/// Empty unless `json` is a list of strings.
std::vector<std::string> read_labels(const std::string& json);

}  // namespace inloop::onnx
