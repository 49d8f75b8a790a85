// Inputs that have an initializer as their default.
#pragma once

#include <vector>

#include "onnx/source.hpp"

namespace inloop::onnx {

/// Those of the main graph, which `model`, parsed from `source`, holds as constants.
std::vector<ValueInfo> inputs_with_defaults(const Source& source, const Model& model);

}  // namespace inloop::onnx
