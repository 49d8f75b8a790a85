#pragma once

#include <span>
#include <utility>
#include <vector>

#include "apply/feeds.hpp"

namespace inloop::cli {

/// The rows of one input, made from the entries that a dataset has just read.
class Table {
 public:
  /// For a mask, `source` is its set, and otherwise `feed` itself. `columns` are the source's. All outlive the table.
  Table(const Feed& feed, const Feed& source, std::vector<const CellColumn*> columns)
      : feed_(&feed), source_(&source), columns_(std::move(columns)) {}

  const Feed& feed() const { return *feed_; }
  const std::vector<const CellColumn*>& columns() const { return columns_; }

  /// The length of a set or a mask in this entry, once padded or truncated. Throws if the input cannot take it.
  std::size_t length(std::size_t entry) const;
  std::size_t row_cells(std::size_t entry) const {
    return feed_->kind == Feed::Kind::features ? columns_.size() : length(entry) * feed_->features();
  }

  /// The table of the entries from `first` on, of which each has its number of `rows`. Their sets have one length.
  TensorRef fill(std::size_t first, std::span<const std::size_t> rows);

 private:
  std::size_t objects(std::size_t entry) const;
  void fill_features(std::size_t first, std::span<const std::size_t> rows);
  void append_set(std::size_t entry, std::size_t length);

  const Feed* feed_;
  const Feed* source_;
  std::vector<const CellColumn*> columns_;
  std::vector<Cell> cells_;
};

/// The number of values that the collections among the columns have in an entry; 1 without any. Throws if they differ.
std::size_t common_length(std::span<const CellColumn* const> columns, std::size_t entry);

}  // namespace inloop::cli
