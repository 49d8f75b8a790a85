// One new column's values in a batch, whose rows are scored in any order.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "columns/run/members.hpp"
#include "core/element_storage.hpp"

namespace inloop::detail::columns {

/// A new column's values, which are in the order of their rows. `starts` is null if each row has one. The view may
/// point into `offsets`.
ColumnView view_of(const NewColumn& column, const void* values, const Rows& rows,
                   const std::vector<std::int64_t>* starts, std::vector<std::int64_t>& offsets);

class Scores {
 public:
  Scores(const Plan& plan, const Pick& pick) : plan_(plan), pick_(pick) {}

  void begin(std::int64_t rows) {
    rows_ = rows;
    if (pick_.is_single) {
      if (rows > capacity_) reserve(rows);
    } else {
      size_ = 0;
      pieces_.assign(rows, {});
    }
  }

  /// The rows ascend.
  void store(const Pick::Values& values, std::span<const std::int64_t> rows);
  /// Appends a row's values to `bytes`.
  void save(std::int64_t row, std::string& bytes) const;
  /// Gives a row the saved values that `bytes` start with, and returns their size.
  std::size_t restore(std::string_view bytes, std::int64_t row);

  /// Gives a row the values of another.
  void copy(std::int64_t from, std::int64_t to);
  /// The values of a row that has been scored.
  std::span<std::byte> values_of(std::int64_t row) const {
    const Piece piece = pick_.is_single ? Piece{row, 1} : pieces_[row];
    return {data_ + piece.start * pick_.to_bytes, static_cast<std::size_t>(piece.count * pick_.to_bytes)};
  }

  /// Fills in the rows that were not scored, and puts all in order.
  ColumnView finish(const Rows& rows, SetMembers& members);
  const std::int64_t* row_starts() const { return pick_.is_single ? nullptr : starts_.data(); }

 private:
  struct Piece {
    std::int64_t start = 0;
    std::int64_t count = 0;
  };

  void reserve(std::int64_t count);
  /// Room for the values of a row.
  std::byte* add(std::int64_t row, std::int64_t count);
  void fill_skipped(const Rows& rows, SetMembers& members);
  const void* put_in_order();

  const Plan& plan_;
  const Pick& pick_;
  std::int64_t rows_ = 0;
  ElementStorage values_;  ///< By row if each has one value, and else in the order of scoring.
  std::byte* data_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t capacity_ = -1;
  std::vector<Piece> pieces_;
  ElementStorage ordered_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace inloop::detail::columns
