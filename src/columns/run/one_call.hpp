// The short way for the commonest event of a loop: one whose rows need a single call of a small model, and give one
// value each. The lists that a Batch keeps would cost more than the model does.
#pragma once

#include <memory>
#include <vector>

#include "columns/run/batch.hpp"

namespace inloop::detail::columns {

/// Of the event 0, for a plan whose rows are events, or the objects of columns. -1 if those disagree.
std::int64_t count_rows(const Plan& plan, const ColumnView* columns);

class OneCall {
 public:
  static bool suits(const Plan& plan);
  explicit OneCall(const Plan& plan);

  /// Scores the event 0, and returns a view for each new column. Null if the event needs a Batch after all.
  const ColumnView* score(const ColumnView* columns);

 private:
  /// A context that keeps one number of rows. Binding a pooled one anew took a fifth of the time of an event's jets.
  struct Bound {
    Bound(const FedModel& fed, std::int64_t rows);

    ContextState context;
    std::vector<std::byte*> inputs;
  };

  const Plan& plan_;
  std::vector<std::unique_ptr<Bound>> bound_;  ///< By fold and number of rows; each is made when first needed.
  std::vector<ElementStorage> values_;
  std::vector<ColumnView> results_;
  std::array<std::int64_t, 2> offsets_ = {};
};

}  // namespace inloop::detail::columns
