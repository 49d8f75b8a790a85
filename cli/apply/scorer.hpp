#pragma once

#include <memory>
#include <vector>

#include "apply/scores.hpp"
#include "numpy/array.hpp"

namespace inloop::cli {

/// Scores runs of one file's entries, on one thread. The rows of many events go through the model together.
class Scorer {
 public:
  /// `model`, `feeds` and `scores` outlive it.
  Scorer(const Model& model, const Feeds& feeds, const std::vector<Score>& scores, std::unique_ptr<Dataset> dataset);

  /// The values of each branch, in the entries from `first` up to `end`.
  std::vector<BranchValues> score(std::int64_t first, std::int64_t end);

 private:
  struct Source {
    const std::string* name;
    std::unique_ptr<Column> column;
    std::vector<Cell> values;

    /// A scalar is the same for every object.
    Cell at(std::size_t object) const { return values[column->is_collection ? object : 0]; }
  };
  struct Table {
    const Feed* feed;
    std::vector<Source> sources;
    std::vector<Cell> cells;
    std::size_t ragged_length = 0;
  };

  void add_event(std::int64_t entry);
  static std::size_t common_length(const Table& table, const Source*& first);
  static void add_set(Table& table);
  TensorRef ref_of(Table& table) const;
  void flush(std::vector<BranchValues>& branches);
  void store(const Score& score, const Array& result, BranchValues& branch) const;

  const Model& model_;
  const Feeds& feeds_;
  const std::vector<Score>& scores_;
  std::unique_ptr<Dataset> dataset_;
  std::vector<Table> tables_;
  std::vector<Array> results_;              ///< One for each output that a score reads.
  std::vector<std::size_t> rows_of_event_;  ///< For those in the tables.
  std::size_t rows_ = 0;
};

}  // namespace inloop::cli
