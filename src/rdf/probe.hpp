#pragma once

#include <optional>
#include <vector>

#include "rdf/feed.hpp"

namespace inloop::rdf {

/// The shape of an output for one row, where the file does not give it, from two trial runs. An axis is dynamic if
/// they differ in it. Nothing if the model refuses the trials, or if they differ in rank.
std::optional<std::vector<Dimension>> probe_shape(const Model& model, const Feeds& feeds, std::size_t output);

}  // namespace inloop::rdf
