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

/// A column of a table, as a concatenation of features writes it.
template <class T>
void strided_row(const void* argument) {
  for_each_row<T>(argument, [](T* to, const T* from, const Block& block) {
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < block.columns; ++i) to[i * block.to_column] = from[i * block.from_column];
  });
}

using Quad = std::uint32_t __attribute__((vector_size(16)));

/// Transposes four rows of four.
void transpose_quads(std::uint32_t* to, std::int64_t to_step, const std::uint32_t* from, std::int64_t from_step) {
  const auto row = [&](std::int64_t i) {
    Quad quad;
    std::memcpy(&quad, from + i * from_step, sizeof quad);
    return quad;
  };
  const Quad low[] = {__builtin_shufflevector(row(0), row(1), 0, 4, 1, 5),
                      __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5)};
  const Quad high[] = {__builtin_shufflevector(row(0), row(1), 2, 6, 3, 7),
                       __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7)};
  const auto put = [&](std::int64_t i, const Quad& quad) { std::memcpy(to + i * to_step, &quad, sizeof quad); };
  put(0, __builtin_shufflevector(low[0], low[1], 0, 1, 4, 5));
  put(1, __builtin_shufflevector(low[0], low[1], 2, 3, 6, 7));
  put(2, __builtin_shufflevector(high[0], high[1], 0, 1, 4, 5));
  put(3, __builtin_shufflevector(high[0], high[1], 2, 3, 6, 7));
}

/// Between `Planes` planes that are `step` apart and their interleaved form. The compiler vectorises it.
template <int Planes, bool Interleaves>
void transpose_thin(std::uint32_t* __restrict to, const std::uint32_t* __restrict from, std::int64_t step,
                    std::int64_t count) {
  for (std::int64_t k = 0; k < count; ++k) {
    for (std::int64_t i = 0; i < Planes; ++i) {
      to[Interleaves ? k * Planes + i : i * step + k] = from[Interleaves ? i * step + k : k * Planes + i];
    }
  }
}

/// Elements of four bytes, whose rows are contiguous where they go and whose columns are where they come from.
void transposed(const void* argument) {
  const Block block = *static_cast<const Block*>(argument);
  auto* const to = reinterpret_cast<std::uint32_t*>(block.to);
  const auto* const from = reinterpret_cast<const std::uint32_t*>(block.from);
  if (block.columns == block.to_row && (block.columns == 2 || block.columns == 3)) {
    return (block.columns == 2 ? transpose_thin<2, true> : transpose_thin<3, true>)(to, from, block.from_column,
                                                                                    block.rows);
  }
  if (block.rows == block.from_column && (block.rows == 2 || block.rows == 3)) {
    return (block.rows == 2 ? transpose_thin<2, false> : transpose_thin<3, false>)(to, from, block.to_row,
                                                                                   block.columns);
  }
  if (block.rows < 4 || block.columns < 4) return strided<std::uint32_t>(argument);
  // A band of rows uses whole cache lines of the source. The last square on each axis overlaps the one before it.
  constexpr std::int64_t band = 16;
  for (std::int64_t first = 0; first < block.rows; first += band) {
    const std::int64_t end = std::min(first + band, block.rows);
    for (std::int64_t next_column = 0; next_column < block.columns; next_column += 4) {
      const std::int64_t column = std::min(next_column, block.columns - 4);
      for (std::int64_t next_row = first; next_row < end; next_row += 4) {
        const std::int64_t row = std::min(next_row, block.rows - 4);
        transpose_quads(to + row * block.to_row + column, block.to_row, from + column * block.from_column + row,
                        block.from_column);
      }
    }
  }
}

template <class T>
CopyKernel kernel_for(const Block& block, bool overrun) {
  if (block.columns == 1) return short_rows<T, sizeof(T), true>;
  if (block.to_column != 1 && block.rows == 1) return strided_row<T>;
  if (block.to_column != 1) return strided<T>;
  if (block.from_column == 0) return overrun ? fill_rows_past_end<T> : fill_rows<T>;
  if (block.from_column != 1) return sizeof(T) == 4 && block.from_row == 1 ? transposed : strided<T>;
  const std::size_t bytes = block.columns * sizeof(T);
  if (overrun && bytes <= 32) return bytes <= 16 ? short_rows<T, 16, true> : short_rows<T, 32, true>;
  if (bytes < 8 || bytes > 128) return long_rows<T>;
  if (bytes <= 32) return bytes <= 16 ? short_rows<T, 8, false> : short_rows<T, 16, false>;
  return bytes <= 64 ? short_rows<T, 32, false> : short_rows<T, 64, false>;
}

}  // namespace

CopyKernel copy_kernel(const Block& block, std::int64_t element_bytes, bool overrun) {
  if (element_bytes == 4) return kernel_for<std::uint32_t>(block, overrun);
  if (element_bytes == 2) return kernel_for<std::uint16_t>(block, overrun);
  return element_bytes == 8 ? kernel_for<std::uint64_t>(block, overrun) : kernel_for<std::uint8_t>(block, overrun);
}

}  // namespace inloop::native
