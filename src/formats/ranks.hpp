// How a forest of float32 takes float64 features: each becomes its rank among the thresholds that it meets. The trees
// then reach the leaves that float64 does, with the kernels and the sums that they have for float32.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace inloop::formats {

/// Of one variable.
struct Ranking {
  /// The number of thresholds below `value`, or NaN for a missing one.
  float operator()(double value) const {
    if (!is_ranked || value != value) return static_cast<float>(value);
    if (value == missing) return std::numeric_limits<float>::quiet_NaN();
    // A binary search without branches, which could not be predicted.
    std::size_t below = 0;
    for (std::size_t left = thresholds.size(); left > 0; left /= 2) {
      const std::size_t step = (left + 1) / 2;
      below += thresholds[below + step - 1] < value ? step : 0;
    }
    return static_cast<float>(below);
  }

  /// If not, the library itself rounds the variable to float32.
  bool is_ranked = true;
  double missing = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> thresholds = {};  ///< Ascending.
};

using Ranks = std::vector<Ranking>;

}  // namespace inloop::formats
