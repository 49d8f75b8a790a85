// From the rows' scores to the new columns that are more than those: formulas, the best of an event, and a scan's.
#pragma once

#include <vector>

#include "columns/run/scores.hpp"

namespace inloop::detail::columns {

class Results {
 public:
  Results(const Plan& plan, Rows& rows) : plan_(plan), rows_(rows), columns_(plan.results.size()) {}

  /// Sets the made ones among `columns`, which the rows were found in, and then a view for each new column.
  void compute(ColumnView* columns, const ColumnView* picked, const std::vector<Scores>& scores, ColumnView* results);
  const std::int64_t* row_starts(std::size_t new_column) const;

 private:
  struct Values {
    ElementStorage storage;
    std::vector<std::int64_t> starts;
    std::vector<std::int64_t> offsets;
  };
  /// In place of a position: a place that was skipped, or that the event does not have.
  static constexpr std::int64_t none = -1;

  void find_best();
  void find_places(const Result& result);
  std::int64_t count_at(const Result& result, const Scores* scores, std::int64_t place) const;
  void write_formula(const Result& result, std::byte* to);
  ColumnView write(const Result& result, const void* picked, const Scores* scores, Values& values);

  const Plan& plan_;
  Rows& rows_;
  std::vector<Values> columns_;
  /// For each level: whether each of its members is active.
  std::array<std::vector<std::uint8_t>, max_depth + 1> is_active_;
  /// For each event, and for each point if those lie below the objects: the best row.
  std::vector<std::int64_t> best_;
  std::vector<double> best_values_;

  // Of the result at hand.
  std::vector<std::int64_t> places_;
  std::vector<std::int64_t> starts_;
  PlaceList needed_;
  std::vector<std::int64_t> targets_;
};

}  // namespace inloop::detail::columns
