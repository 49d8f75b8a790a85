#pragma once

#include <optional>
#include <string>

#include "core/engine.hpp"
#include "onnx/source.hpp"

namespace inloop::ort {

/// The file as ONNX Runtime should see it, if that differs. External weights are moved inside, so that no file is read
/// again, and a ZipMap that gives an output is an Identity, so that no maps are built.
std::optional<std::string> rewrite(const onnx::Source& source, const onnx::Model& model, const Signature& signature);

}  // namespace inloop::ort
