// The inputs of run, verify and bench.
#pragma once

#include <vector>

#include "commands.hpp"
#include "numpy/array.hpp"

namespace inloop::cli {

/// The arrays of the files on the command line, each under the name of one of the model's inputs.
std::vector<Array> read_inputs(const Model& model, const Arguments& arguments);

/// The files that those come from, and the model's.
std::vector<std::string> input_paths(const Model& model, const Arguments& arguments);

std::vector<std::string> names_of(const std::vector<ValueInfo>& values);

}  // namespace inloop::cli
