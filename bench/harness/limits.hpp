// What one core can do at best.
#pragma once

#include <cstddef>

namespace bench {

/// The time to read a buffer of this size once, from whichever cache it settles in.
double streaming_seconds(std::size_t bytes);

/// Float32 multiply-adds per second, with the widest vectors that the CPU has.
double peak_multiply_adds();

}  // namespace bench
