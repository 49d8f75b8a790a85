// Stopping long calls: the library's side of inloop/interrupt.hpp.
#include "core/interrupt.hpp"

#include <utility>

namespace inloop {
namespace {

constinit thread_local detail::InterruptCheck* current = nullptr;

std::int64_t next_due() { return (os::coarse_time() + interrupt_period).count(); }

}  // namespace

detail::InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(current, this)), due_(next_due()) {}

detail::InterruptCheck::~InterruptCheck() { current = outer_; }

void detail::InterruptCheck::poll() {
  if (os::coarse_time().count() < due_) return;
  check_();
  due_ = next_due();
}

bool is_interruptible() { return current != nullptr; }

void poll_interrupt() {
  if (current) current->poll();
}

}  // namespace inloop
