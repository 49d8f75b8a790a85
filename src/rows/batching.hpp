// How rows go to a model: many in one call where it can take them, and else one by one. Under run_rows and columns.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "core/interrupt.hpp"
#include "model/call.hpp"

namespace inloop::detail {

/// Past a few hundred rows, the weights have been paid for and nothing more is gained.
inline constexpr std::int64_t max_call_rows = 256;

/// A call's inputs, and the intermediate values that they lead to, should stay in the L2 cache. A set's members lead to
/// far more of them than a row's features do, and a long set fills the kernels' tiles alone.
inline constexpr std::int64_t row_call_bytes = std::int64_t{32} << 10;
inline constexpr std::int64_t set_call_bytes = std::int64_t{4} << 10;

/// How many of `rows` one call should take.
inline std::int64_t rows_per_call(std::int64_t rows, std::int64_t row_bytes, std::int64_t call_bytes = row_call_bytes,
                                  std::int64_t least = 1) {
  const std::int64_t count = std::min(rows, max_call_rows);
  return count * row_bytes <= call_bytes ? count : std::max(call_bytes / row_bytes, std::min(count, least));
}

/// `call(context, first, count)` sets the inputs of these rows, runs the context, and takes its outputs.
template <class Call>
class Batcher {
 public:
  /// `batched` is the variant of `single` for many rows, or null.
  Batcher(const ModelState& single, const ModelState* batched, const Call& call)
      : single_(single), batched_(batched), call_(call) {}

  /// The rows are no more than rows_per_call() gives. How they are divided changes no result.
  void run(std::int64_t first, std::int64_t count, std::int64_t row_bytes) const {
    if (!batched_ || count == 1 || !is_interruptible()) return run_together(first, count);
    // Slow rows could take many seconds, so a call has at most a few times the most that have been quick.
    constexpr std::int64_t growth = 4;
    constexpr std::chrono::milliseconds quick{20};
    std::atomic<std::int64_t>& quick_bytes = single_.row_models.quick_bytes;
    row_bytes = std::max<std::int64_t>(row_bytes, 1);
    for (const std::int64_t end = first + count; first < end; first += count) {
      const std::int64_t known = quick_bytes.load(std::memory_order_relaxed);
      count = std::clamp<std::int64_t>(growth * known / row_bytes, 1, end - first);
      const auto start = os::coarse_time();
      run_together(first, count);
      if (count * row_bytes > known && os::coarse_time() - start < quick) {
        quick_bytes.store(count * row_bytes, std::memory_order_relaxed);
      }
      poll_interrupt();
    }
  }

 private:
  void run_together(std::int64_t first, std::int64_t count) const {
    if (!batched_ || count == 1) return run_alone(first, count);
    try {
      const Claim slot(&batched_->pool.claim(*batched_));
      slot->state.begin_lease();
      return call_(slot->state, first, count);
    } catch (const Error&) {
      poll_interrupt();
    }
    // Fewer may fit the workspace, or else show which row is at fault.
    run_together(first, count / 2);
    run_together(first + (count / 2), count - (count / 2));
  }

  void run_alone(std::int64_t first, std::int64_t count) const {
    const Claim slot(&single_.pool.claim(single_));
    for (std::int64_t row = first; row < first + count; ++row) {
      if (row != first) poll_interrupt();
      slot->state.begin_lease();
      call_(slot->state, row, 1);
    }
  }

  const ModelState& single_;
  const ModelState* batched_;
  const Call& call_;
};

}  // namespace inloop::detail
