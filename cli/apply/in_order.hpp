// Work on several threads whose results are taken in order.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include "core/threads.hpp"

namespace inloop::cli {

/// Calls `consume(task, worker(task))` for each task from 0 to `count`, one at a time and in that order. Each of
/// `threads` threads, this one among them, has its own `worker = make_worker()` and holds one result at most, so
/// memory does not grow with `count`. Rethrows the failure of the earliest task.
template <class MakeWorker, class Consume>
void in_order(std::int64_t count, unsigned threads, const MakeWorker& make_worker, const Consume& consume) {
  std::vector<std::optional<decltype(make_worker())>> workers(detail::threads_for(count, threads));
  std::mutex mutex;
  std::condition_variable turn_changed;
  std::int64_t turn = 0;
  bool has_failed = false;
  detail::run_in_threads(count, threads, [&](std::int64_t task, unsigned thread) {
    std::optional<decltype(make_worker()(task))> result;
    std::exception_ptr failure;
    try {
      result = (workers[thread] ? *workers[thread] : workers[thread].emplace(make_worker()))(task);
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex);
    turn_changed.wait(lock, [&] { return turn == task || has_failed; });
    if (has_failed) return;
    // Those that wait go on when the lock is free, and find this still set if what follows throws.
    has_failed = true;
    ++turn;
    turn_changed.notify_all();
    if (!result) std::rethrow_exception(failure);
    consume(task, *result);
    has_failed = false;
  });
}

}  // namespace inloop::cli
