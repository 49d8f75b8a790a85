// Which of a model's outputs fill which branches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/feeds.hpp"

namespace inloop::cli {

struct Score {
  CellBranch branch;
  const ValueInfo* output = nullptr;
  std::optional<std::size_t> pick;  ///< The one value of each row that is kept.
};

/// From settings of the form BRANCH, BRANCH=OUTPUT or BRANCH=OUTPUT[CLASS].
std::vector<Score> plan_scores(const Model& model, const Feeds& feeds, std::vector<std::string> settings);

}  // namespace inloop::cli
