// Scoring an event whose rows need a single call.
#include "columns/run/one_call.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "columns/run/fill.hpp"

namespace inloop::detail::columns {
namespace {

/// Past either, a Batch's own time is a small part of the whole, and the contexts would take much memory.
constexpr std::int64_t max_rows = 16;
constexpr std::size_t max_model_bytes = std::size_t{64} << 10;

constexpr std::array<std::int64_t, max_rows> zeros = {};
constexpr auto counting = [] {
  std::array<std::int64_t, max_rows> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

/// As fill_rows, but floats that go to floats are spared a call each.
void fill(const Feed& feed, const ColumnView* columns, std::int64_t rows, int depth, std::byte* to) {
  if (!feed.copies_floats) {
    return fill_rows(feed, {{columns}, {zeros.data(), counting.data(), zeros.data()}, static_cast<std::size_t>(rows)},
                     depth, to);
  }
  // With the rows outside, only one loop has a length that changes from event to event, and is mispredicted.
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Feature& feature : feed.features) {
      const auto* const from = static_cast<const std::byte*>(columns[feature.node->column].values);
      std::memcpy(to, from + (row * feature.node->depth * sizeof(float)), sizeof(float));
      to += sizeof(float);
    }
  }
}

}  // namespace

bool OneCall::suits(const Plan& plan) {
  const auto is_per_event = [](const Formula* node) { return !node || node->depth == 0; };
  const auto is_small = [](const Fold& fold) {
    const onnx::Source& source = ModelState::of(fold.model).whole().source;
    return fold.model.engine() == Engine::native && source.external.empty() && source.bytes.size() <= max_model_bytes;
  };
  return plan.calls != Calls::batches && !plan.reuses_scores && plan.formulas.slots() == 0 && plan.row_depth <= 1 &&
         is_per_event(plan.fold) && is_per_event(plan.where) && std::ranges::all_of(plan.folds, is_small) &&
         std::ranges::none_of(plan.feeds, &Feed::is_set) && std::ranges::all_of(plan.picks, &Pick::is_single) &&
         std::ranges::all_of(plan.formulas.columns(), [](const Column& column) { return column.type.depth < 2; }) &&
         std::ranges::all_of(plan.row_lengths[0],
                             [](const Formula* node) { return node->kind == Formula::Kind::column; });
}

OneCall::OneCall(const Plan& plan) : plan_(plan), bound_(plan.folds.size() * max_rows), values_(plan.picks.size()) {
  results_.resize(plan.picks.size(), {.values = zeros.data(), .offsets = {offsets_.data()}});
}

OneCall::Bound::Bound(const Plan& plan, const Fold& fold, std::int64_t rows) : context(model_for(fold, rows)) {
  for (const Feed& feed : plan.feeds) inputs.push_back(shape_input(context, plan, feed, feed.shape, rows));
}

/// -1 if the collections disagree.
std::int64_t OneCall::count_rows(const ColumnView* columns) const {
  const Lengths& lengths = plan_.row_lengths[0];
  const std::int64_t rows = columns[lengths[0]->column].offsets[0][1];
  std::int64_t differences = 0;
  for (const Formula* node : lengths) differences |= columns[node->column].offsets[0][1] ^ rows;
  return differences == 0 ? rows : -1;
}

const ColumnView* OneCall::score(const ColumnView* columns) {
  const Coordinate event{{columns}};
  if (plan_.where && value_at<double>(*plan_.where, event) == 0) return nullptr;
  const std::int64_t rows = offsets_[1] = plan_.row_depth == 0 ? 1 : count_rows(columns);
  if (rows == 0) return results_.data();
  std::size_t position = 0;
  if (plan_.fold) {
    position = plan_.fold->is_real ? fold_position(plan_, value_at<double>(*plan_.fold, event))
                                   : fold_position(plan_, value_at<Integer>(*plan_.fold, event));
  }
  const Fold& fold = plan_.folds[position];
  if (rows < 0 || rows > (fold.batched ? max_rows : 1)) return nullptr;

  std::unique_ptr<Bound>& bound = bound_[((rows - 1) * plan_.folds.size()) + position];
  if (!bound) bound = std::make_unique<Bound>(plan_, fold, rows);
  std::byte* const* input = bound->inputs.data();
  for (const Feed& feed : plan_.feeds) fill(feed, columns, rows, plan_.row_depth, *input++);
  bound->context.run();
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Pick& pick = plan_.picks[i];
    const AnyTensor& result = bound->context.output(pick.output);
    const Pick::Values values = pick.find_values(result, rows);
    results_[i].values = values.first;
    if (values.step == pick.to_bytes && result.type == pick.column.element) continue;
    void* const copied = values_[i].reserve(pick.column.element, max_rows);
    pick.copy(values.first, values.step, static_cast<std::byte*>(copied), pick.to_bytes, rows);
    results_[i].values = copied;
  }
  return results_.data();
}

}  // namespace inloop::detail::columns
