// Finding the nested counters behind a list of indices.
#include "native/primitives/progression.hpp"

#include <algorithm>
#include <cstdlib>

#include "native/ir/values.hpp"
#include "native/ir/views.hpp"

namespace inloop::native {

Tensor Progression::along(Tensor x, std::size_t axis) const {
  const Dim stride = x.strides[axis];
  x = index_axis(x, axis, first);
  for (const Counter& counter : counters) {
    x = insert_axis(x, axis, counter.count);
    x.strides[axis] = stride * counter.step;
  }
  return x;
}

bool Progression::may_repeat() const {
  std::vector<Counter> sorted = counters;
  std::ranges::sort(sorted, {}, [](const Counter& counter) { return std::abs(counter.step); });
  std::int64_t reach = 0;
  for (const Counter& counter : sorted) {
    if (std::abs(counter.step) <= reach) return true;
    reach += (counter.count - 1) * std::abs(counter.step);
  }
  return false;
}

std::optional<Progression> progression_of(const Tensor& indices, const Dim& length) {
  constexpr std::size_t most_counters = 6;
  if (!indices.is_constant() || indices.size() == 0 || indices.size().factor > indices.buffer->size.factor) {
    return std::nullopt;
  }
  std::vector<double> values = constant_values(indices);
  if (std::ranges::min(values) < 0 || std::ranges::max(values) >= static_cast<double>(length.low())) {
    return std::nullopt;
  }
  Progression found = {static_cast<std::int64_t>(values[0])};
  while (values.size() > 1) {
    const double step = values[1] - values[0];
    std::size_t count = 2;
    while (count < values.size() && values[count] - values[count - 1] == step) ++count;
    if (values.size() % count != 0 || found.counters.size() == most_counters) return std::nullopt;
    std::vector<double> starts;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i % count == 0) starts.push_back(values[i]);
      if (i % count != 0 && values[i] - values[i - 1] != step) return std::nullopt;
    }
    found.counters.push_back({static_cast<std::int64_t>(count), static_cast<std::int64_t>(step)});
    values = std::move(starts);
  }
  return found;
}

}  // namespace inloop::native
