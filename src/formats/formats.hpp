// The model files of TMVA, XGBoost and LightGBM, which become ONNX when they are loaded.
#pragma once

#include <string>
#include <string_view>

#include "inloop/options.hpp"

namespace inloop::formats {

/// Throws if a file's first 4096 bytes show that it is of a kind that cannot be loaded, or too large for its kind.
void check_start(std::string_view start, std::size_t size);

/// Unpacks a gzipped file, and replaces one of another format by its ONNX model. Returns false if it was ONNX already.
bool make_onnx(std::string& bytes, Rounds rounds);

}  // namespace inloop::formats
