// Keeps fork() away from a model that is being loaded.
#include "core/fork.hpp"

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "core/os.hpp"

namespace inloop {
namespace {

/// A load may itself be waiting for the thread that forks, so that must go ahead in the end.
constexpr std::chrono::seconds longest_wait{20};

constinit std::mutex gate;  ///< Held throughout a fork, so that no further load begins.
constinit std::atomic<int> loading_threads = 0;
constinit thread_local int depth = 0;

int own_loads() { return depth == 0 ? 0 : 1; }

void before_fork() {
  gate.lock();
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  while (loading_threads > own_loads() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void in_parent() { gate.unlock(); }

void in_child() {
  loading_threads = own_loads();
  gate.unlock();
}

[[maybe_unused]] const bool registered = os::on_fork(before_fork, in_parent, in_child);

}  // namespace

DelayFork::DelayFork() {
  if (depth++ != 0) return;
  const std::scoped_lock lock(gate);
  ++loading_threads;
}

DelayFork::~DelayFork() {
  if (--depth == 0) --loading_threads;
}

}  // namespace inloop
