// libFuzzer's interface, which seeded_main.cpp also provides.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {
/// Returns only if the file is accepted, or refused with an inloop::Error.
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
/// Both change `data` in place, and return its new size.
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
[[gnu::weak]] std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                                  unsigned seed);
}

/// The number of files that reached the end of a call. Without it, a test could pass by refusing them all.
inline std::size_t files_that_ran = 0;
