// Giving one model its rows of a batch, in runs that have one shape.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "columns/run/memo.hpp"
#include "columns/run/scores.hpp"
#include "model/call.hpp"

namespace inloop::detail::columns {

inline const ModelState& model_for(const FedModel& fed, std::int64_t rows) {
  return rows > 1 ? *fed.batched : ModelState::of(fed.model);
}

/// Returns an input's memory, shaped for `rows` rows of the shape `row`.
std::byte* shape_input(ContextState& context, const FedModel& fed, const Feed& feed, const Shape& row,
                       std::int64_t rows);

class ModelCalls {
 public:
  ModelCalls(const Plan& plan, Rows& rows, SetMembers& members) : plan_(plan), rows_(rows), members_(members) {}

  /// Stores the rows' values of each pick, and may reorder the rows. With no scores, it only fills their inputs.
  void score(const FedModel& fed, std::span<std::int64_t> rows, std::vector<Scores>* scores);
  void forget_scores() { memo_.clear(); }

 private:
  using Run = std::span<const std::int64_t>;

  void count_members(Run rows);
  int compare_lengths(std::int64_t a, std::int64_t b) const;
  std::size_t shape_inputs(std::int64_t row);
  std::size_t bytes_of(std::size_t input) const { return shapes_[input].count() * fed_->feeds[input].element_bytes; }
  void fill(std::size_t index, Run rows, std::byte* to);
  void stage(Run rows);
  template <class Fill>
  void call(Run rows, std::int64_t row_bytes, const Fill& fill_input);
  void call_for_new_rows(Run rows, std::int64_t row_bytes);

  const Plan& plan_;
  Rows& rows_;
  SetMembers& members_;

  // Of the call of score() at hand.
  const FedModel* fed_ = nullptr;
  std::vector<Scores>* scores_ = nullptr;
  std::vector<std::int64_t> counts_;  ///< For each row and each feed, the members of its set.
  std::vector<Shape> shapes_;         ///< Each input's, for one row of the present run.

  /// From a row's inputs to its scores; or in a batch, to the first row that has them.
  Memo memo_;
  std::vector<Storage> staged_;  ///< Each input's rows, before it is known which are new.
  std::string keys_;
  std::string value_;
  std::vector<std::int64_t> new_rows_;
  std::vector<std::size_t> new_positions_;
  std::vector<std::pair<std::int64_t, std::int64_t>> repeats_;  ///< A row, and a later one with the same inputs.
};

}  // namespace inloop::detail::columns
