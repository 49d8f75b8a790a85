// The attributes of the tree operators.
#pragma once

#include <string>
#include <vector>

#include "native/lower/node_reader.hpp"
#include "native/trees/ensemble.hpp"

namespace inloop::native::trees {

/// A list given as floats under `name`, or as a tensor under that name with "_as_tensor".
std::vector<double> read_numbers(NodeReader& node, const std::string& name);

/// The trees and weights of a TreeEnsembleClassifier, whose `prefix` is "class", or a TreeEnsembleRegressor ("target").
Ensemble read_node_lists(NodeReader& node, const std::string& prefix);

/// The trees and weights of a TreeEnsemble.
Ensemble read_branch_lists(NodeReader& node);

}  // namespace inloop::native::trees
