// Scoring a batch of events: its rows go to the model in runs that have one fold and one shape.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "columns/run/memo.hpp"
#include "columns/run/scores.hpp"
#include "model/call.hpp"

namespace inloop::detail::columns {

inline const ModelState& model_for(const Fold& fold, std::int64_t rows) {
  return rows > 1 ? *fold.batched : ModelState::of(fold.model);
}

/// Returns an input's memory, shaped for `rows` rows of the shape `row`.
std::byte* shape_input(ContextState& context, const Plan& plan, const Feed& feed, const Shape& row, std::int64_t rows);

[[noreturn]] void refuse_fold(const Plan& plan, const std::string& value);

/// The position of a model, from the value of the fold's formula. Throws if it is not one.
template <class T>
std::size_t fold_position(const Plan& plan, T value) {
  const bool is_in_range = value >= 0 && value < static_cast<T>(std::ssize(plan.folds));
  if (!is_in_range || static_cast<T>(static_cast<std::int64_t>(value)) != value) refuse_fold(plan, to_text(value));
  return static_cast<std::int64_t>(value);
}

class Batch {
 public:
  explicit Batch(const Plan& plan);

  /// Sets a view for each new column.
  void score(const ColumnView* columns, std::int64_t first_event, std::int64_t events, ColumnView* results);
  void forget_scores() { memo_.clear(); }

  const Rows& rows() const { return rows_; }
  const Scores& scores(std::size_t new_column) const { return scores_[new_column]; }

 private:
  using Run = std::span<const std::int64_t>;

  void count_members();
  void order_by_fold();
  void score_fold(const Fold& fold, std::span<std::int64_t> rows);
  int compare_lengths(std::int64_t a, std::int64_t b) const;
  std::size_t shape_inputs(std::int64_t row);
  void fill(std::size_t index, Run rows, std::byte* to);
  template <class Fill>
  void call(const Fold& fold, Run rows, std::int64_t row_bytes, const Fill& fill_input);
  void call_for_new_rows(const Fold& fold, Run rows, std::int64_t row_bytes);

  const Plan& plan_;
  Rows rows_;
  SetMembers members_;
  std::vector<Scores> scores_;
  bool has_sets_ = false;

  std::vector<std::int64_t> counts_;  ///< For each row and each feed, the members of its set.
  std::vector<std::uint32_t> folds_;  ///< For each active row.
  std::vector<std::int64_t> order_;   ///< The active rows, by fold.
  std::vector<std::size_t> fold_ends_;
  std::vector<Shape> shapes_;  ///< Each input's, for one row of the present run.

  Memo memo_;
  std::vector<Storage> staged_;  ///< With reuse, each input's rows, before it is known which are new.
  std::string keys_;
  std::string value_;
  std::vector<std::int64_t> new_rows_;
  std::vector<std::size_t> new_positions_;
};

}  // namespace inloop::detail::columns
