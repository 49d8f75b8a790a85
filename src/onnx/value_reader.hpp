// The declared types of inputs and outputs.
#pragma once

#include <string_view>

#include "inloop/value_info.hpp"

namespace inloop::onnx {

/// From a ValueInfoProto. A sequence of maps is given as a map; what cannot be described has no element type.
ValueInfo read_value_info(std::string_view message);

}  // namespace inloop::onnx
