// Work on several threads whose results are taken in order.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

namespace inloop::cli {

/// Calls `consume(task, worker(task))` for each task from 0 to `count`, one at a time and in that order. Each of
/// `threads` threads, this one among them, has its own `worker = make_worker()` and holds one result at most, so
/// memory does not grow with `count`. Rethrows the failure of the earliest task.
template <class MakeWorker, class Consume>
void in_order(std::size_t count, std::size_t threads, const MakeWorker& make_worker, const Consume& consume) {
  std::mutex mutex;
  std::condition_variable turn_changed;
  std::size_t next = 0;
  std::size_t turn = 0;
  std::exception_ptr failure;

  const auto work = [&] {
    auto worker = make_worker();
    std::unique_lock lock(mutex);
    while (next < count && !failure) {
      const std::size_t task = next++;
      lock.unlock();
      std::optional<decltype(worker(task))> result;
      std::exception_ptr own_failure;
      try {
        result = worker(task);
      } catch (...) {
        own_failure = std::current_exception();
      }
      lock.lock();
      turn_changed.wait(lock, [&] { return turn == task || failure; });
      if (failure) return;
      lock.unlock();
      try {
        if (result) consume(task, *result);
      } catch (...) {
        own_failure = std::current_exception();
      }
      lock.lock();
      failure = own_failure;
      ++turn;
      turn_changed.notify_all();
    }
  };
  {
    std::vector<std::jthread> helpers;
    try {
      while (helpers.size() + 1 < std::min(threads, count)) helpers.emplace_back(work);
    } catch (const std::system_error&) {
      threads = helpers.size() + 1;  // The system allows no more, and these can do it all.
    }
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace inloop::cli
