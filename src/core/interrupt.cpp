#include "core/interrupt.hpp"

#include <ctime>
#include <utility>

namespace inloop {
namespace {

constinit thread_local detail::InterruptCheck* current = nullptr;

std::int64_t next_due() { return (coarse_time() + interrupt_period).count(); }

}  // namespace

detail::InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(current, this)), due_(next_due()) {}

detail::InterruptCheck::~InterruptCheck() { current = outer_; }

void detail::InterruptCheck::poll() {
  if (coarse_time().count() < due_) return;
  check_();
  due_ = next_due();
}

bool is_interruptible() { return current != nullptr; }

void poll_interrupt() {
  if (current) current->poll();
}

std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace inloop
