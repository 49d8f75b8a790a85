#include "rows/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace inloop::detail {

namespace {

/// Those that this process may use, which under a batch system are not all of the machine's.
unsigned cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

}  // namespace

void run_in_threads(std::int64_t count, unsigned threads, const std::function<void(std::int64_t)>& task) {
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_at = count;
  const auto work = [&] {
    for (std::int64_t i = next++; i < count; i = next++) {
      try {
        task(i);
      } catch (...) {
        // Tasks are taken in order, so all the earlier ones have been started, and will finish.
        const std::scoped_lock lock(mutex);
        if (i < failed_at) failure = std::current_exception();
        failed_at = std::min(failed_at, i);
        next = count;
      }
    }
  };

  const std::int64_t wanted = std::min<std::int64_t>(threads == 0 ? cores() : threads, count);
  std::vector<std::jthread> helpers;
  while (std::ssize(helpers) + 1 < wanted) {
    try {
      helpers.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // The system allows no more, and these can do it all.
    }
  }
  work();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace inloop::detail
