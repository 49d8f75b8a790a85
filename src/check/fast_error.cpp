// Comparing Precision::fast with Precision::exact, one row at a time.
#include "check/fast_error.hpp"

#include <algorithm>
#include <cmath>

namespace inloop::detail {

FastError::FastError(const Model& fast, const Model& exact)
    : model_(exact), fast_(fast.context()), exact_(exact.context()), outputs_(exact.outputs().size()) {}

void FastError::add(const Event& event) {
  const std::vector<OutputValues> fast = results_of(model_, fast_, event);
  const std::vector<OutputValues> exact = results_of(model_, exact_, event);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const OutputValues& right = exact[i];
    const std::vector<Dimension>& axes = model_.outputs()[i].shape;
    const bool has_rows = !right.shape.empty() && (axes.empty() ? right.shape.size() > 1 : !axes[0].is_fixed());
    const std::size_t row_size = right.numbers.size() / (has_rows ? std::max<std::int64_t>(right.shape[0], 1) : 1);
    Output& output = outputs_[i];
    for (std::size_t k = 0; k < right.numbers.size(); ++k) {
      if (k % row_size == 0) output.gaps.push_back(0);
      const double gap = right.gap(fast[i], k);
      // A label is either the same or not.
      output.gaps.back() = std::max(output.gaps.back(), right.is_floating || gap == 0 ? gap : 1);
      const double size = right.is_floating ? std::abs(static_cast<double>(right.numbers[k])) : 1;
      if (std::isfinite(size)) output.largest = std::max(output.largest, size);
    }
  }
}

void FastError::report(std::vector<Difference>& outputs) {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    auto& [gaps, largest] = outputs_[i];
    if (gaps.empty()) continue;
    std::ranges::sort(gaps);
    const auto share = [scale = largest](double gap) { return gap == 0 ? 0 : gap / scale; };
    outputs[i].fast_median = share(gaps[gaps.size() / 2]);
    outputs[i].fast_worst = share(gaps.back());
  }
}

}  // namespace inloop::detail
