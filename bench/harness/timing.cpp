#include "timing.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>

namespace bench {
namespace {

constexpr double stretch_seconds = 100e-6;
constexpr int least_rounds = 3;

void evict_l1() {
  constexpr std::size_t line = 64;
  static std::vector<std::uint8_t> filler(2 * std::max(sysconf(_SC_LEVEL1_DCACHE_SIZE), 32L << 10));
  const volatile std::uint8_t* bytes = filler.data();
  for (std::size_t i = 0; i < filler.size(); i += line) bytes[i];
}

double quantile(std::vector<double>& samples, double fraction) {
  if (samples.empty()) return 0;
  const auto nth = samples.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(samples.size() - 1));
  std::nth_element(samples.begin(), nth, samples.end());
  return *nth;
}

class Stopwatch {
 public:
  Stopwatch(const Calls& calls, std::size_t count, const Rules& rules) : calls_(calls), count_(count), rules_(rules) {
    calls(0, count);
    const double per_call = seconds_of([&] { calls(0, count); }) / static_cast<double>(count);
    stretch_ = std::clamp<std::size_t>(static_cast<std::size_t>(stretch_seconds / per_call), 1, count);
    best_.assign((count + stretch_ - 1) / stretch_, std::numeric_limits<double>::infinity());
  }

  void round() {
    calls_(count_ - std::max(stretch_, count_ / 8), count_);  // Takes the caches back from the last rival.
    for (std::size_t i = 0; i < best_.size(); ++i) {
      const std::size_t first = i * stretch_;
      const std::size_t end = std::min(first + stretch_, count_);
      const bool singly = rules_.evict || stretch_ == 1;
      best_[i] = std::min(best_[i], singly ? one_by_one(first, end) : seconds_of([&] { calls_(first, end); }));
    }
    if (rules_.percentiles && !rules_.evict && stretch_ > 1) one_by_one(0, count_);
  }

  Times times() {
    const double best = std::accumulate(best_.begin(), best_.end(), 0.0) / static_cast<double>(count_);
    return {best, quantile(samples_, 0.5), quantile(samples_, 0.99)};
  }

 private:
  static double clock_cost() {
    std::vector<double> samples(1001);
    for (double& sample : samples) sample = seconds_of([] {});
    return quantile(samples, 0.5);
  }

  double one_by_one(std::size_t first, std::size_t end) {
    double total = 0;
    for (std::size_t i = first; i < end; ++i) {
      if (rules_.evict) evict_l1();
      samples_.push_back(seconds_of([&] { calls_(i, i + 1); }) - clock_cost_);
      total += samples_.back();
    }
    return total;
  }

  const Calls& calls_;
  std::size_t count_;
  Rules rules_;
  double clock_cost_ = clock_cost();
  std::size_t stretch_;
  std::vector<double> best_;
  std::vector<double> samples_;
};

}  // namespace

std::vector<Times> race(const std::vector<Calls>& rivals, std::size_t count, const Rules& rules) {
  std::vector<Stopwatch> watches;
  watches.reserve(rivals.size());
  for (const Calls& calls : rivals) watches.emplace_back(calls, count, rules);
  double spent = 0;
  for (int round = 0; round < least_rounds || spent < rules.seconds; ++round) {
    for (Stopwatch& watch : watches) spent += seconds_of([&] { watch.round(); });
  }
  std::vector<Times> times(watches.size());
  std::ranges::transform(watches, times.begin(), &Stopwatch::times);
  return times;
}

}  // namespace bench
