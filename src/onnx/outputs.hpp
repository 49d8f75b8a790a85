// An ONNX file with other outputs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inloop::onnx {

/// Each is one of its outputs, or a value whose type it declares. What they do not need is left out, inputs too.
std::string with_outputs(std::string_view file, const std::vector<std::string>& names);

}  // namespace inloop::onnx
