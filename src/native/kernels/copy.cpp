// Strided copies of two axes.
#include "native/kernels/copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace inloop::native {
namespace {

template <class T, class Row>
void for_each_row(const void* argument, const Row& copy_row) {
  const Block block = *static_cast<const Block*>(argument);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    copy_row(reinterpret_cast<T*>(block.to) + row * block.to_row,
             reinterpret_cast<const T*>(block.from) + row * block.from_row, block);
  }
}

/// Rows of Bytes to twice as many, as two moves that may overlap. With `Overrun`, rows of at most Bytes, as one.
template <class T, std::size_t Bytes, bool Overrun>
void short_rows(const void* argument) {
  for_each_row<T>(argument, [](T* to, const T* from, const Block& block) {
    std::memcpy(to, from, Bytes);
    constexpr std::int64_t moved = Bytes / sizeof(T);
    if constexpr (!Overrun) std::memcpy(to + block.columns - moved, from + block.columns - moved, Bytes);
  });
}

template <class T>
void long_rows(const void* argument) {
  for_each_row<T>(argument,
                  [](T* to, const T* from, const Block& block) { std::memcpy(to, from, block.columns * sizeof(T)); });
}

template <class T>
void fill_rows(const void* argument) {
  for_each_row<T>(argument, [](T* to, const T* from, const Block& block) { std::fill_n(to, block.columns, T{*from}); });
}

template <class T>
void fill_rows_past_end(const void* argument) {
  for_each_row<T>(argument, [](T* to, const T* from, const Block& block) {
    std::array<T, 32 / sizeof(T)> repeated;
    repeated.fill(*from);
    for (std::int64_t column = 0; column < block.columns; column += std::ssize(repeated)) {
      std::memcpy(to + column, repeated.data(), sizeof repeated);
    }
  });
}

/// Four rows at a time, so that a transposition uses more of each cache line that it reads.
template <class T>
void strided(const void* argument) {
  const Block block = *static_cast<const Block*>(argument);
  const auto copy = [&](std::int64_t row, auto height) {
    T* to = reinterpret_cast<T*>(block.to) + row * block.to_row;
    const T* from = reinterpret_cast<const T*>(block.from) + row * block.from_row;
    for (std::int64_t column = 0; column < block.columns; ++column, to += block.to_column, from += block.from_column) {
      for (std::int64_t i = 0; i < height; ++i) to[i * block.to_row] = from[i * block.from_row];
    }
  };
  std::int64_t row = 0;
  for (; row + 4 <= block.rows; row += 4) copy(row, std::integral_constant<int, 4>());
  for (; row < block.rows; ++row) copy(row, std::integral_constant<int, 1>());
}

template <class T>
CopyKernel kernel_for(const Block& block, bool overrun) {
  if (block.columns == 1) return short_rows<T, sizeof(T), true>;
  if (block.to_column != 1) return strided<T>;
  if (block.from_column == 0) return overrun ? fill_rows_past_end<T> : fill_rows<T>;
  if (block.from_column != 1) return strided<T>;
  const std::size_t bytes = block.columns * sizeof(T);
  if (overrun && bytes <= 32) return bytes <= 16 ? short_rows<T, 16, true> : short_rows<T, 32, true>;
  if (bytes < 8 || bytes > 128) return long_rows<T>;
  if (bytes <= 32) return bytes <= 16 ? short_rows<T, 8, false> : short_rows<T, 16, false>;
  return bytes <= 64 ? short_rows<T, 32, false> : short_rows<T, 64, false>;
}

}  // namespace

CopyKernel copy_kernel(const Block& block, std::int64_t element_bytes, bool overrun) {
  if (element_bytes == 4) return kernel_for<std::uint32_t>(block, overrun);
  return element_bytes == 8 ? kernel_for<std::uint64_t>(block, overrun) : kernel_for<std::uint8_t>(block, overrun);
}

}  // namespace inloop::native
