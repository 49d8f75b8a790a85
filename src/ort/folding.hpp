// ONNX Runtime's optimiser moves scales and shifts across products, which the native engine does only where that costs
// no accuracy. This gives it the same conditions.
#pragma once

#include "inloop/options.hpp"
#include "onnx/graph.hpp"

namespace inloop::ort {

/// Switches off those of the optimiser's rewrites that could change this model's results by more than a rounding.
void restrain_folding(const onnx::Model& model, OrtOptions& options);

}  // namespace inloop::ort
