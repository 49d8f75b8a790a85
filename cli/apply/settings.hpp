// Reading the options of `inloop apply` that concern a model's inputs.
#pragma once

#include <vector>

#include "apply/feeds.hpp"

namespace inloop::cli {

/// One feed for each input, with its columns, its padding or the set that it masks. None is laid out yet.
std::vector<Feed> read_feeds(const Model& model, CellSource& dataset, const Arguments& arguments);

}  // namespace inloop::cli
