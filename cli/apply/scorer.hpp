#pragma once

#include <memory>
#include <vector>

#include "apply/scores.hpp"
#include "apply/table.hpp"
#include "numpy/array.hpp"

namespace inloop::cli {

/// Scores runs of one file's entries, on one thread. The rows of many events go through the model together.
class Scorer {
 public:
  /// `model`, `feeds` and `scores` outlive it. Throws if the dataset's columns do not suit the feeds.
  Scorer(const Model& model, const Feeds& feeds, const std::vector<Score>& scores, std::unique_ptr<CellSource> dataset);

  /// The values of each branch, in the entries from `first` up to `end`.
  std::vector<Cells> score(std::int64_t first, std::int64_t end);

 private:
  void score_run(std::int64_t start, std::size_t entries, std::vector<Cells>& branches);
  std::size_t row_cells(std::size_t entry) const;
  bool joins_batch(std::size_t entry, std::size_t first) const;
  std::size_t batch_rows() const;
  void score_batch(std::size_t first);
  void store(const Score& score, Cells& branch) const;

  const Model& model_;
  const std::vector<Score>& scores_;
  std::unique_ptr<CellSource> dataset_;
  std::vector<Table> tables_;
  std::vector<const CellColumn*> per_object_;  ///< The collections that give each object a row.
  std::vector<Array> results_;                 ///< One for each output that a score reads.
  std::vector<std::size_t> rows_;              ///< Of each entry in the batch.
  std::int64_t run_length_ = 16;               ///< How many entries to read next.
  bool one_by_one_ = false;
};

}  // namespace inloop::cli
