// Scoring a batch of events: its rows, the models of each one's fold, and the new columns.
#pragma once

#include <string>
#include <vector>

#include "columns/run/calls.hpp"
#include "columns/run/results.hpp"

namespace inloop::detail::columns {

[[noreturn]] void refuse_fold(const Plan& plan, const std::string& value);

/// From the value of the fold's formula. Throws if there is no such fold.
template <class T>
std::size_t fold_position(const Plan& plan, T value) {
  const bool is_in_range = value >= 0 && value < static_cast<T>(static_cast<std::int64_t>(plan.folds()));
  if (!is_in_range || static_cast<T>(static_cast<std::int64_t>(value)) != value) refuse_fold(plan, to_text(value));
  return static_cast<std::int64_t>(value);
}

/// That of an event, if the formula is one of events.
inline std::size_t fold_of(const Plan& plan, const Coordinate& event) {
  if (!plan.fold) return 0;
  return plan.fold->is_real ? fold_position(plan, value_at<double>(*plan.fold, event))
                            : fold_position(plan, value_at<Integer>(*plan.fold, event));
}

class Batch {
 public:
  explicit Batch(const Plan& plan);

  /// Sets a view for each new column.
  void score(const ColumnView* columns, std::int64_t events, ColumnView* results);
  /// Does what comes before the models' calls, for its faults.
  void fill(const ColumnView* columns, std::int64_t events) { call_models(columns, events, true); }
  std::int64_t count_fitting(const ColumnView* columns, std::int64_t events) {
    return rows_.count_fitting(with_made_columns(columns), events);
  }
  void forget_scores() { calls_.forget_scores(); }

  const Rows& rows() const { return rows_; }
  const std::int64_t* row_starts(std::size_t new_column) const;

 private:
  const ColumnView* with_made_columns(const ColumnView* columns);
  void call_models(const ColumnView* columns, std::int64_t events, bool only_fills);
  void order_by_fold();

  const Plan& plan_;
  std::vector<ColumnView> all_columns_;  ///< Empty unless the plan makes some.
  Rows rows_;
  SetMembers members_;
  ModelCalls calls_;
  std::vector<std::vector<Scores>> scores_;  ///< By member of an ensemble, and then by pick.
  std::vector<double> combined_;
  std::vector<ColumnView> picked_;
  Results results_;

  std::vector<std::uint32_t> folds_;  ///< For each active row.
  std::vector<std::int64_t> order_;   ///< The active rows, by fold.
  std::vector<std::size_t> fold_ends_;
};

}  // namespace inloop::detail::columns
