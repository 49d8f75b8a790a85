// The true type and width of a forest's scores, which exporters often declare wrongly: skl2onnx says float64 for a
// model trained on float64 rows, and one column for any number of targets.
#pragma once

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// Corrects those of `outputs` that come from a tree ensemble.
void correct_forest_outputs(const Graph& graph, std::vector<ValueInfo>& outputs);

}  // namespace inloop::onnx
