// The ort engine.
#pragma once

#include <memory>

#include "core/engine.hpp"
#include "onnx/source.hpp"

namespace inloop::ort {

/// `source` and `signature` outlive the program; `model` does not.
std::unique_ptr<Program> compile(const onnx::Source& source, const onnx::Model& model, const Signature& signature,
                                 const Options& options);

}  // namespace inloop::ort
