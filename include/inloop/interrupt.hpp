// How a binding to another language lets its user stop a long call.
#pragma once

#include <cstdint>
#include <functional>

#include "error.hpp"

namespace inloop::detail {

/// While one lives, the long calls that its thread makes run `check` on that thread, several times a second. What
/// `check` throws ends the call, and is passed on.
class INLOOP_API InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check);
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck();

  /// Runs the check if it is due.
  void poll();

 private:
  std::function<void()> check_;
  InterruptCheck* outer_;
  std::int64_t due_;
};

}  // namespace inloop::detail
