// Sharing tasks among threads, with failures and interrupts.
#include "core/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include "core/interrupt.hpp"

namespace inloop::detail {

namespace {

/// The task number under which an interrupt is recorded. It is below all real ones, so the interrupt is what is thrown.
constexpr std::int64_t all_tasks = -1;

/// Ends a task whose result is no longer wanted.
struct Abandoned : std::exception {};

}  // namespace

unsigned threads_for(std::int64_t count, unsigned threads) {
  return std::clamp<std::int64_t>(count, 1, threads == 0 ? os::usable_cores() : threads);
}

void run_in_threads(std::int64_t count, unsigned threads, const std::function<void(std::int64_t, unsigned)>& task) {
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_at = count;
  const auto record_failure = [&](std::int64_t i) {
    const std::scoped_lock lock(mutex);
    if (i < failed_at) failure = std::current_exception();
    failed_at = std::min(failed_at, i);
    next = count;
  };
  const auto work = [&](unsigned thread) {
    for (std::int64_t i = next++; i < count; i = next++) {
      try {
        poll_interrupt();
        task(i, thread);
      } catch (const Error&) {
        record_failure(i);  // Tasks are taken in order, so all the earlier ones have been started, and will finish.
      } catch (...) {
        record_failure(all_tasks);
      }
    }
  };
  const auto stop_if_abandoned = [&] {
    const std::scoped_lock lock(mutex);
    if (failed_at == all_tasks) throw Abandoned();
  };
  const auto help = [&, interruptible = is_interruptible()](unsigned thread) {
    std::optional<InterruptCheck> check;
    if (interruptible) check.emplace(stop_if_abandoned);
    work(thread);
  };

  std::vector<std::future<void>> helpers;
  for (unsigned thread = 1, wanted = threads_for(count, threads); thread < wanted; ++thread) {
    try {
      helpers.push_back(std::async(std::launch::async, help, thread));
    } catch (const std::system_error&) {
      break;  // The system allows no more, and these can do it all.
    }
  }
  work(0);
  try {
    for (const std::future<void>& helper : helpers) {
      while (helper.wait_for(interrupt_period) != std::future_status::ready) {
        stop_if_abandoned();
        poll_interrupt();
      }
    }
  } catch (...) {
    record_failure(all_tasks);
  }
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace inloop::detail
