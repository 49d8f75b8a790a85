// The options that choose a network's signature, the shapes of its inputs, and its outputs.
#pragma once

#include "formats/graph/emitter.hpp"
#include "inloop/options.hpp"

namespace inloop::formats::graph {

/// The position among `names` of the one that the options ask for.
std::size_t choose_signature(const std::vector<std::string>& names, const Options& options);

/// What the options give for an input, which must agree with what its file declares; or else that.
Dims input_shape(const std::string& name, const std::optional<Dims>& declared, const Options& options);
/// Throws if the options give a shape for anything but these inputs.
void check_shapes(const std::vector<std::string>& inputs, const Options& options);

/// The positions among `names` of those that the options ask for, or of all.
std::vector<std::size_t> choose_outputs(const std::vector<std::string>& names, const Options& options);

}  // namespace inloop::formats::graph
