// A first look at every file, so that a mistake in the last does not cost the time of all the others.
#pragma once

#include <deque>

#include "apply/paths.hpp"
#include "apply/plan.hpp"

namespace inloop::cli {

struct Survey {
  /// Throws unless all the files suit the request and give the same branches. With no `wanted_tree`, the first file
  /// must have only one.
  Survey(const RootFiles& root, const Request& request, const std::vector<std::string>& inputs,
         const std::vector<FriendPaths>& friends, const std::string& wanted_tree);

  std::string tree;
  std::deque<Source> sources;  ///< One for each input.
  /// One for each combination of column types. None if all the inputs are skims without events or branches.
  std::deque<Plan> plans;
  std::vector<const Plan*> plan_of;  ///< For each source; null if it has no entries.
};

}  // namespace inloop::cli
