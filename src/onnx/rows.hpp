// A proof, from a graph's text alone, that its outputs have a row for each row of its inputs. It knows fewer graphs
// than the native engine's proof does, but needs no engine that can run them.
#pragma once

#include <set>
#include <string>

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// Whether each element of the node's result comes from the same place in its operands, once those are broadcast.
bool is_elementwise(const Node& node);

/// The values each of whose rows depends on that row of the inputs, and on no other. An input has rows if its first
/// axis is dynamic. The scale that dynamic quantisation takes from all the rows does not count: it is only a rounding.
std::set<std::string> values_with_rows(const Graph& graph, const std::vector<ValueInfo>& inputs);

}  // namespace inloop::onnx
