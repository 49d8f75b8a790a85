#include "columns/run/one_call.hpp"

#include <cstring>
#include <numeric>

#include "columns/run/fill.hpp"

namespace inloop::detail::columns {
namespace {

constexpr std::array<std::int64_t, max_call_rows> zeros = {};
constexpr auto counting = [] {
  std::array<std::int64_t, max_call_rows> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

/// As fill_rows, but floats that go to floats are spared a call each.
void fill(const Feed& feed, const ColumnView* columns, std::int64_t rows, int depth, std::byte* to) {
  if (!feed.copies_floats) {
    return fill_rows(feed, {columns, {zeros.data(), counting.data(), zeros.data()}, static_cast<std::size_t>(rows)},
                     depth, to);
  }
  const std::size_t width = feed.features.size();
  auto* column_start = reinterpret_cast<float*>(to);
  for (const Feature& feature : feed.features) {
    const ColumnView& column = columns[feature.node->column];
    const std::int64_t step = feature.node->depth;
    const auto* const from = static_cast<const std::byte*>(column.values);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::memcpy(column_start + (row * width), from + (row * step * sizeof(float)), sizeof(float));
    }
    ++column_start;
  }
}

}  // namespace

bool OneCall::suits(const Plan& plan) {
  const auto is_per_event = [](const Node* node) { return !node || node->depth == 0; };
  return plan.calls != Calls::batches && !plan.reuses_scores && plan.row_depth <= 1 && is_per_event(plan.fold) &&
         is_per_event(plan.where) && std::ranges::none_of(plan.feeds, &Feed::is_set) &&
         std::ranges::all_of(plan.picks, &Pick::is_single) &&
         std::ranges::all_of(plan.formulas.columns(), [](const Column& column) { return column.type.depth < 2; });
}

OneCall::OneCall(const Plan& plan) : plan_(plan), values_(plan.picks.size()) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    void* const values = values_[i].reserve(plan.picks[i].column.element, plan.row_depth == 0 ? 1 : max_call_rows);
    results_.push_back({.values = values, .offsets = {offsets_.data()}});
  }
}

const ColumnView* OneCall::score(const ColumnView* columns) {
  const Place event{columns};
  if (plan_.where && value_at<double>(*plan_.where, event) == 0) return nullptr;
  const std::int64_t rows = offsets_[1] = plan_.row_depth == 0 ? 1 : length_at(plan_.row_lengths[0], 1, event);
  if (rows == 0) return results_.data();
  const Fold& fold = plan_.folds[plan_.fold ? fold_position(plan_, value_at<double>(*plan_.fold, event)) : 0];
  if (rows > (fold.batched ? max_call_rows : 1)) return nullptr;

  Call call(plan_, fold, rows);
  for (const Feed& feed : plan_.feeds) fill(feed, columns, rows, plan_.row_depth, call.input(feed, feed.shape));
  call.run();
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Pick& pick = plan_.picks[i];
    const Pick::Values values = call.values(pick);
    pick.copy(values.first, values.step, static_cast<std::byte*>(const_cast<void*>(results_[i].values)), pick.to_bytes,
              rows);
  }
  return results_.data();
}

}  // namespace inloop::detail::columns
