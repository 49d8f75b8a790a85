// A Squeeze without axes drops those that have the length 1 in that call, but a plan's ranks are fixed. Where only
// elementwise operations follow it, the dynamic axes can stay until the results are published.
#pragma once

#include <set>
#include <string_view>

#include "onnx/graph.hpp"

namespace inloop::native {

struct LateSqueezes {
  explicit LateSqueezes(const onnx::Graph& graph);

  std::set<const onnx::Node*> nodes;
  /// Their results, and all that is computed from those.
  std::set<std::string_view> values;
};

}  // namespace inloop::native
