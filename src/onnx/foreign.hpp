// Telling what a file is, if it is not ONNX.
#pragma once

#include <string_view>

namespace inloop::onnx {

/// Throws an Error that says what the file is, if `start`, its first few kilobytes or more, shows that it is not ONNX.
void refuse_foreign_file(std::string_view start);

}  // namespace inloop::onnx
