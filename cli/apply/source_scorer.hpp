// Reading runs of a source's entries, and handing them to the layer of columns.
#pragma once

#include "apply/plan.hpp"

namespace inloop::cli {

/// For one thread.
class SourceScorer {
 public:
  /// All three outlive it.
  SourceScorer(const RootFiles& root, const Source& source, const Plan& plan);

  /// The values of each of the plan's branches, in the entries from `first` up to `end`.
  std::vector<Values> score(std::int64_t first, std::int64_t end);

 private:
  /// Returns the number of bytes that it read.
  std::size_t score_run(std::int64_t first, std::int64_t end, std::vector<Values>& branches);

  const Plan& plan_;
  OpenSource source_;
  std::vector<std::unique_ptr<Column>> readers_;
  std::vector<Values> inputs_;  ///< One for each of those.
  std::vector<std::unique_ptr<Column>> kept_;
  columns::Workspace workspace_;
  std::int64_t run_length_;
};

}  // namespace inloop::cli
