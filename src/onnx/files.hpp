// The files of a model.
#pragma once

#include <string>

#include "onnx/source.hpp"

namespace inloop::onnx {

/// Reads the external weight file at `location`, which must name a path inside the model's folder.
std::string read_weights(const Source& source, const std::string& location);

}  // namespace inloop::onnx
