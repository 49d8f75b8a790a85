// From ONNX nodes to primitive steps.
#pragma once

#include "core/engine.hpp"
#include "native/ir/graph.hpp"
#include "onnx/graph.hpp"

namespace inloop::native {

/// Adds the model's nodes and outputs to a graph that has its inputs.
void lower(const onnx::Model& model, const Signature& signature, Graph& graph);

}  // namespace inloop::native
