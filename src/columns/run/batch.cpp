// Scoring a batch of events: its rows, the models of each one's fold, and the new columns.
#include "columns/run/batch.hpp"

#include <utility>

#include "columns/run/ensemble.hpp"

namespace inloop::detail::columns {

void refuse_fold(const Plan& plan, const std::string& value) {
  fail("fold ", quote(plan.spec.fold), " is ", value, ", which is not a position among the ", plan.folds(),
       plan.spec.combine == recipe::Combine::none ? " models" : " ensembles",
       plan.fold->kind == Formula::Kind::bin ? "; skip what lies outside the bins with where" : "");
}

Batch::Batch(const Plan& plan)
    : plan_(plan),
      rows_(plan),
      members_(plan, rows_),
      calls_(plan, rows_, members_),
      picked_(plan.picks.size()),
      results_(plan, rows_),
      fold_ends_(plan.folds()) {
  if (plan.columns.size() != plan.formulas.columns().size()) all_columns_.resize(plan.formulas.columns().size());
  for (std::size_t fold = 0; fold < plan.folds(); ++fold) {
    scores_.resize(std::max(scores_.size(), plan.fold_starts[fold + 1] - plan.fold_starts[fold]));
  }
  for (std::vector<Scores>& scores : scores_) {
    for (const Pick& pick : plan.picks) scores.emplace_back(plan, pick);
  }
}

const ColumnView* Batch::with_made_columns(const ColumnView* columns) {
  if (all_columns_.empty()) return columns;
  for (std::size_t i = 0; i < all_columns_.size(); ++i) {
    all_columns_[i] = plan_.formulas.columns()[i].is_made ? ColumnView() : *columns++;
  }
  return all_columns_.data();
}

void Batch::call_models(const ColumnView* columns, std::int64_t events, bool only_fills) {
  rows_.find(with_made_columns(columns), events);
  for (std::vector<Scores>& member : scores_) {
    for (Scores& scores : member) {
      scores.begin(static_cast<std::int64_t>(rows_.level(plan_.row_depth).coordinates.size()));
    }
  }
  members_.find();
  order_by_fold();
  std::size_t first = 0;
  for (std::size_t fold = 0; fold < fold_ends_.size(); first = fold_ends_[fold++]) {
    const std::span rows = std::span(order_).subspan(first, fold_ends_[fold] - first);
    const std::size_t size = rows.empty() ? 0 : plan_.fold_starts[fold + 1] - plan_.fold_starts[fold];
    for (std::size_t member = 0; member < size; ++member) {
      // The member before may have put them in another order.
      if (member > 0) std::ranges::sort(rows);
      calls_.score(plan_.models[plan_.fold_starts[fold] + member], rows, only_fills ? nullptr : &scores_[member]);
    }
    for (std::size_t pick = 0; pick < picked_.size() && size > 1 && !only_fills; ++pick) {
      combine(plan_, std::span(scores_).first(size), pick, rows, combined_);
    }
  }
}

void Batch::score(const ColumnView* columns, std::int64_t events, ColumnView* results) {
  call_models(columns, events, false);
  ColumnView* const picked = plan_.results.empty() ? results : picked_.data();
  for (std::size_t i = 0; i < picked_.size(); ++i) picked[i] = scores_[0][i].finish(rows_, members_);
  if (!plan_.results.empty()) results_.compute(all_columns_.data(), picked, scores_[0], results);
}

const std::int64_t* Batch::row_starts(std::size_t new_column) const {
  return plan_.results.empty() ? scores_[0][new_column].row_starts() : results_.row_starts(new_column);
}

void Batch::order_by_fold() {
  const std::vector<std::int64_t>& active = rows_.level(plan_.row_depth).active;
  if (!plan_.fold) {
    order_ = active;
    fold_ends_[0] = active.size();
    return;
  }
  folds_.resize(active.size());
  std::ranges::fill(fold_ends_, 0);
  const auto note = [&](std::size_t i, auto value) {
    ++fold_ends_[folds_[i] = static_cast<std::uint32_t>(fold_position(plan_, value))];
  };
  if (const Coordinates coordinates = rows_.select(plan_.row_depth, active); plan_.fold->is_real) {
    for_each_value<double>(*plan_.fold, coordinates, note);
  } else {
    for_each_value<Integer>(*plan_.fold, coordinates, note);
  }
  std::size_t start = 0;
  for (std::size_t& end : fold_ends_) start += std::exchange(end, start);
  order_.resize(active.size());
  for (std::size_t i = 0; i < active.size(); ++i) order_[fold_ends_[folds_[i]]++] = active[i];
}

}  // namespace inloop::detail::columns
