// Scoring the sources on several threads, into their targets and in order.
#pragma once

#include "apply/targets.hpp"

namespace inloop::cli {

struct Writing {
  std::string tree;
  unsigned threads;
  bool replace;
  bool progress_as_lines;
};

/// Skips the finished targets, and returns the number of events in the others. Each appears as soon as it is whole.
std::int64_t write_targets(const RootFiles& root, const Survey& survey, const std::vector<Target>& targets,
                           const Writing& how);

}  // namespace inloop::cli
