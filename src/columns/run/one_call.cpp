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
  const auto is_small = [](const FedModel& fed) {
    const onnx::Source& source = ModelState::of(fed.model).whole().source;
    return fed.model.engine() == Engine::native && source.external.empty() && source.bytes.size() <= max_model_bytes &&
           std::ranges::none_of(fed.feeds, &Feed::is_set);
  };
  return plan.calls == Calls::single_events && plan.formulas.slots() == 0 && plan.row_depth <= 1 &&
         plan.results.empty() && plan.models.size() == plan.folds() && is_per_event(plan.fold) &&
         is_per_event(plan.where) && std::ranges::all_of(plan.models, is_small) &&
         std::ranges::all_of(plan.picks, &Pick::is_single) &&
         std::ranges::all_of(plan.formulas.columns(), [](const Column& column) { return column.type.depth < 2; }) &&
         std::ranges::all_of(plan.row_lengths[0],
                             [](const Formula* node) { return node->kind == Formula::Kind::column; });
}

OneCall::OneCall(const Plan& plan) : plan_(plan), bound_(plan.folds() * max_rows), values_(plan.picks.size()) {
  results_.resize(plan.picks.size(), {.values = zeros.data(), .offsets = {offsets_.data()}});
}

OneCall::Bound::Bound(const FedModel& fed, std::int64_t rows) : context(model_for(fed, rows)) {
  for (const Feed& feed : fed.feeds) inputs.push_back(shape_input(context, fed, feed, feed.shape, rows));
}

std::int64_t count_rows(const Plan& plan, const ColumnView* columns) {
  if (plan.row_depth == 0) return 1;
  const Lengths& lengths = plan.row_lengths[0];
  const std::int64_t rows = columns[lengths[0]->column].offsets[0][1];
  std::int64_t differences = 0;
  for (const Formula* node : lengths) differences |= columns[node->column].offsets[0][1] ^ rows;
  return differences == 0 ? rows : -1;
}

const ColumnView* OneCall::score(const ColumnView* columns) {
  const Coordinate event{{columns}};
  if (plan_.where && value_at<double>(*plan_.where, event) == 0) return nullptr;
  const std::int64_t rows = offsets_[1] = count_rows(plan_, columns);
  if (rows == 0) return results_.data();
  const std::size_t position = fold_of(plan_, event);
  const FedModel& fed = plan_.models[position];
  if (rows < 0 || rows > (fed.batched ? max_rows : 1)) return nullptr;

  std::unique_ptr<Bound>& bound = bound_[((rows - 1) * plan_.folds()) + position];
  if (!bound) bound = std::make_unique<Bound>(fed, rows);
  std::byte* const* input = bound->inputs.data();
  for (const Feed& feed : fed.feeds) fill(feed, columns, rows, plan_.row_depth, *input++);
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
