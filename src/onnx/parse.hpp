// Reading one part of a file again.
#pragma once

#include <string_view>

#include "onnx/source.hpp"

namespace inloop::onnx {

/// From a NodeProto within a source that has been parsed before.
Node reparse_node(const Source& source, std::string_view message);

}  // namespace inloop::onnx
