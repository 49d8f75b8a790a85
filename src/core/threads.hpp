// The one place that starts threads.
#pragma once

#include <cstdint>
#include <functional>

#include "inloop/error.hpp"

namespace inloop::detail {

/// How many of `threads` would work on `count` tasks; 0 asks for one per core.
INLOOP_API unsigned threads_for(std::int64_t count, unsigned threads);

/// Calls `task(i, thread)` for each i below `count`, on this thread and on new ones; `thread` is below threads_for().
/// Tasks start in order. A failure stops the work, and the one rethrown is that which a single thread would have met.
/// An interrupt (core/interrupt.hpp) also ends the tasks that are under way, when they next poll for one.
INLOOP_API void run_in_threads(std::int64_t count, unsigned threads,
                               const std::function<void(std::int64_t, unsigned)>& task);

}  // namespace inloop::detail
