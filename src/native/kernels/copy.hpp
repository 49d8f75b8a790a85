// Strided copies of two axes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace inloop::native {

/// Steps are in elements.
struct Block {
  std::byte* to;
  const std::byte* from;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t to_row;
  std::int64_t to_column;
  std::int64_t from_row;
  std::int64_t from_column;
};

/// Takes a Block.
using CopyKernel = void (*)(const void*);

/// The kernel for blocks of these columns and steps. If it may `overrun`, it can write a little past each row's end.
CopyKernel copy_kernel(const Block& block, std::int64_t element_bytes, bool overrun = false);

}  // namespace inloop::native
