#pragma once

#include "core/engine.hpp"
#include "onnx/graph.hpp"

namespace inloop::onnx {

/// The inputs and outputs as callers see them: a ZipMap output is a float32[N, classes] tensor with labels, and the
/// axes named in `pinned` are fixed. A pinned name that no input has is an error.
Signature signature(const Model& model, const std::map<std::string, std::int64_t>& pinned);

}  // namespace inloop::onnx
