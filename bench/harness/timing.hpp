// Timing rivals side by side on a machine that may be busy.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <vector>

namespace bench {

/// Makes the calls numbered from `first` up to `end`.
using Calls = std::function<void(std::size_t first, std::size_t end)>;

template <class Call>
Calls each(const Call& call) {
  return [call](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) call(i);
  };
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Seconds per call.
struct Times {
  /// The calls are cut into stretches too short to be interrupted often; this is the mean of each stretch's best.
  double best = 0;
  /// Of calls timed one by one, less the cost of the clock.
  double median = 0;
  double p99 = 0;
};

struct Rules {
  double seconds = 1;  ///< For the whole race, which has at least three rounds.
  bool percentiles = false;
  bool evict = false;  ///< Overwrites the L1 data cache before each call.
};

/// Each round, every rival in turn makes calls 0 to `count`.
std::vector<Times> race(const std::vector<Calls>& rivals, std::size_t count, const Rules& rules);

}  // namespace bench
