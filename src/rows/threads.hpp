// The threads of run_rows.
#pragma once

#include <cstdint>
#include <functional>

namespace inloop::detail {

/// Calls `task(i)` for each i below `count`, on this thread and on up to `threads - 1` new ones; 0 is one per core.
/// A failure stops the work, and the one rethrown is that which a single thread would have met. An interrupt
/// (core/interrupt.hpp) also ends the tasks that are under way, when they next poll for one.
void run_in_threads(std::int64_t count, unsigned threads, const std::function<void(std::int64_t)>& task);

}  // namespace inloop::detail
