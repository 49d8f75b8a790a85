// The check of tree ensembles that both engines need.
#pragma once

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// Throws if the node is a tree ensemble with a cycle, on which ONNX Runtime would never return. Its other faults are
/// left to the engines.
void check_trees(const Node& node);

}  // namespace inloop::onnx
