// Checking how a model's nodes are connected.
#pragma once

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// Sorts the nodes of every graph and function, keeping the file's order where it is valid, and drops the inputs that
/// have an initializer. A cycle, a name defined twice and a name never defined are errors.
void sort_nodes(Model& model);

/// Refuses functions that call themselves, or that expand past the limits.
void check_calls(const Model& model);

}  // namespace inloop::onnx
