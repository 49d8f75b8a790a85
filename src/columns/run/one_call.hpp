// The short way for the commonest event of a loop: one whose rows need a single call, and give one value each. The
// lists that a Batch keeps would cost more than a small network does.
#pragma once

#include <vector>

#include "columns/run/batch.hpp"

namespace inloop::detail::columns {

class OneCall {
 public:
  static bool suits(const Plan& plan);
  explicit OneCall(const Plan& plan);

  /// Scores the event 0, and returns a view for each new column. Null if the event needs a Batch after all.
  const ColumnView* score(const ColumnView* columns);

 private:
  const Plan& plan_;
  std::vector<Buffer> values_;
  std::vector<ColumnView> results_;
  std::array<std::int64_t, 2> offsets_ = {};
};

}  // namespace inloop::detail::columns
