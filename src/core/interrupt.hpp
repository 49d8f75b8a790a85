// Stopping long calls: the library's side of inloop/interrupt.hpp.
#pragma once

#include <chrono>

#include "core/os.hpp"
#include "inloop/interrupt.hpp"

namespace inloop {

/// The time between two checks. Python's takes the GIL, which a busy thread gives up only after 5 ms.
inline constexpr std::chrono::milliseconds interrupt_period{100};

/// Whether this thread has an InterruptCheck.
bool is_interruptible();

/// Throws if the caller wants to stop. Takes a few nanoseconds otherwise.
void poll_interrupt();

}  // namespace inloop
