// Scoring a batch of events: its rows go to the model in runs that have one fold and one shape.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "columns/run/memo.hpp"
#include "columns/run/scores.hpp"
#include "model/call.hpp"

namespace inloop::detail::columns {

/// Past a few hundred rows, the weights have been paid for and nothing more is gained.
inline constexpr std::int64_t max_call_rows = 256;

/// A context from the pool of one of a fold's models, for one call.
class Call {
 public:
  Call(const Plan& plan, const Fold& fold, std::int64_t rows)
      : plan_(plan), rows_(rows), slot_(&claim(rows > 1 ? *fold.batched : ModelState::of(fold.model))) {
    slot_->state.begin_lease();
    if (!fold.selects_outputs) return;
    slot_->state.want_outputs(false);
    for (const std::size_t output : plan.outputs) slot_->state.want_output(output);
  }

  /// `row` is the input's shape for one row.
  std::byte* input(const Feed& feed, const Shape& row) {
    if (rows_ == 1) return static_cast<std::byte*>(slot_->state.input(feed.input, feed.info->type, row));
    Shape shape{rows_};
    for (std::size_t axis = plan_.adds_row_axis ? 0 : 1; axis < row.size(); ++axis) shape.push_back(row[axis]);
    return static_cast<std::byte*>(slot_->state.input(feed.input, feed.info->type, shape));
  }
  void run() { slot_->state.run(); }
  Pick::Values values(const Pick& pick) const { return pick.find_values(slot_->state.output(pick.output), rows_); }

 private:
  static PoolSlot& claim(const ModelState& model) { return model.pool.claim(model); }

  const Plan& plan_;
  std::int64_t rows_;
  Claim slot_;
};

/// The position of a model, from the value of the fold's formula. Throws if it is not one.
std::size_t fold_position(const Plan& plan, double value);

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
  void call(const Fold& fold, Run rows, std::size_t first, const Fill& fill_input);
  void call_for_new_rows(const Fold& fold, Run rows);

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
