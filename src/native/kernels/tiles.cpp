// Matrix products of many rows.
#include <algorithm>
#include <array>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/tiles.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

/// Some vectors of columns, in one group of rows.
template <class T>
struct Strip {
  const T* a;
  const T* weights;
  Destination<T> to;
};

template <class T, int Height, int Width>
HWY_INLINE void multiply(hn::Vec<hn::ScalableTag<T>> (&sums)[Height][Width], const T* a, std::int64_t a_step,
                         std::int64_t depth, const T*& w, std::int64_t weight_step) {
  const hn::ScalableTag<T> tag;
  const T* const end = a + depth;
  do {
    hn::Vec<decltype(tag)> columns[Width];
    INLOOP_UNROLL
    for (int j = 0; j < Width; ++j) columns[j] = hn::LoadU(tag, w + j * lanes_of<T>);
    INLOOP_UNROLL
    for (int i = 0; i < Height; ++i) {
      const auto x = hn::Set(tag, a[i * a_step]);
      INLOOP_UNROLL
      for (int j = 0; j < Width; ++j) sums[i][j] = hn::MulAdd(x, columns[j], sums[i][j]);
    }
    w += weight_step;
  } while (++a != end);
}

/// `count` tiles, one below the other. Moves the strip on past them.
template <class T, int Height, int Width, bool OneTap>
void tiles_of(const Product& p, Strip<T>& strip, std::int64_t count) {
  const std::int64_t a_step = p.a_step;
  const std::int64_t depth = p.depth;
  const std::int64_t weight_step = p.weight_step;
  const T* a = strip.a;
  Destination<T> to = strip.to;
  for (; count > 0; --count, a += Height * a_step, to = to.below(p, Height)) {
    hn::Vec<hn::ScalableTag<T>> sums[Height][Width];
    clear<T>(sums);
    const T* w = strip.weights;
    if constexpr (OneTap) {
      multiply(sums, a, a_step, depth, w, weight_step);
    } else {
      for (std::int64_t tap = 0; tap < p.tap_count && depth > 0; ++tap) {
        multiply(sums, a + p.taps[tap], a_step, depth, w, weight_step);
      }
    }
    finish(p, to, sums);
  }
  strip.a = a;
  strip.to = to;
}

template <class T, int Width, int... Heights>
constexpr auto tile_table(std::integer_sequence<int, Heights...> /*from 0*/) {
  return std::array{tiles_of<T, Heights + 1, Width, false>...};
}

/// Covers the rows with tiles whose heights differ by at most one, since a low tile waits for its own sums.
template <class T, int Width>
HWY_INLINE void cover(const Product& p, Strip<T> strip, std::uint32_t rows) {
  constexpr int tallest = Width == 1 ? 8 : 6;
  static constexpr auto table = tile_table<T, Width>(std::make_integer_sequence<int, tallest>());
  const std::uint32_t count = (rows + tallest - 1) / tallest;
  if (rows == count * tallest && p.tap_count == 1 && p.depth > 0) {
    return tiles_of<T, tallest, Width, true>(p, strip, count);
  }
  const std::uint32_t height = rows / count;
  const std::uint32_t taller = rows % count;
  if (taller != 0) table[height](p, strip, taller);
  table[height - 1](p, strip, count - taller);
}

template <class T, int Most>
HWY_INLINE void cover_width(const Product& p, const Strip<T>& strip, std::uint32_t rows, std::int64_t width) {
  if constexpr (Most > 1) {
    if (width < Most) return cover_width<T, Most - 1>(p, strip, rows, width);
  }
  cover<T, Most>(p, strip, rows);
}

/// Tiles that span several panels of two vectors, from `column` on and as far as they fit. Returns where they end.
template <class T, int Height, int Panels>
HWY_NOINLINE std::int64_t low_tiles(const Product& p, const RowBlock& rows, std::int64_t column) {
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t lanes = lanes_of<T>;
  const std::int64_t a_step = p.a_step;
  const std::int64_t panel_step = p.panel_step;
  for (; column + (2 * Panels - 1) * lanes < p.columns; column += 2 * Panels * lanes) {
    for (std::int64_t g = rows.group; g < rows.group + rows.groups; ++g) {
      hn::Vec<decltype(tag)> sums[Height][2 * Panels];
      clear<T>(sums);
      const T* w = static_cast<const T*>(p.weights) + column / (2 * lanes) * panel_step;
      for (std::int64_t tap = 0; tap < p.tap_count; ++tap) {
        const T* a = static_cast<const T*>(p.a) + g * p.a_group_step + rows.row * a_step + p.taps[tap];
        for (const T* const end = a + p.depth; a != end; ++a, w += 2 * lanes) {
          INLOOP_UNROLL
          for (int j = 0; j < 2 * Panels; ++j) {
            const auto weights = hn::LoadU(tag, w + j / 2 * panel_step + j % 2 * lanes);
            INLOOP_UNROLL
            for (int i = 0; i < Height; ++i) sums[i][j] = hn::MulAdd(hn::Set(tag, a[i * a_step]), weights, sums[i][j]);
          }
        }
      }
      finish(p, Destination<T>::at(p, rows.row, column, g), sums);
    }
  }
  return column;
}

/// In one narrow panel, up to three rows have too few sums to hide their latency. Returns the columns that are done.
template <class T>
HWY_INLINE std::int64_t cover_few_rows(const Product& p, const RowBlock& rows) {
  if constexpr (widest_tile == 2 && std::is_same_v<T, float>) {
    if (rows.rows > 3 || p.panel_vectors != 2) return 0;
    if (rows.rows == 1) return low_tiles<T, 1, 2>(p, rows, low_tiles<T, 1, 4>(p, rows, 0));
    return rows.rows == 2 ? low_tiles<T, 2, 2>(p, rows, 0) : low_tiles<T, 3, 2>(p, rows, 0);
  }
  return 0;
}

/// Takes a block of rows through all the weights.
template <class T>
HWY_INLINE void block(const Product& p, const RowBlock& given) {
  constexpr std::int64_t lanes = lanes_of<T>;
  const auto [group, groups, row, rows] = given;
  const std::int64_t done = cover_few_rows<T>(p, given);
  const T* panel = static_cast<const T*>(p.weights) + done / (2 * lanes) * p.panel_step;
  std::int64_t vector = 0;
  for (std::int64_t column = done; column < p.columns;) {
    const std::int64_t left = std::min(p.panel_vectors - vector, (p.columns - column + lanes - 1) / lanes);
    // A tile of one vector is the slowest, so five are cut into three and two.
    const std::int64_t width = left == 5 && widest_tile == 4 ? 3 : std::min<std::int64_t>(left, widest_tile);
    for (std::int64_t g = group; g < group + groups; ++g) {
      const Strip<T> strip = {static_cast<const T*>(p.a) + g * p.a_group_step + row * p.a_step, panel + vector * lanes,
                              Destination<T>::at(p, row, column, g)};
      cover_width<T, widest_tile>(p, strip, static_cast<std::uint32_t>(rows), width);
    }
    column += width * lanes;
    vector += width;
    if (vector == p.panel_vectors) {
      panel += p.panel_step;
      vector = 0;
    }
  }
  activate<T>(p, group * p.rows + row, groups * rows);
}

template <class T>
void tiles(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  // A block of rows stays in the cache while the weights pass by, and until it has been activated.
  constexpr std::int64_t block_rows = 48;
  // A wide, shallow product mostly writes, and the prefetcher follows only a few rows at once.
  constexpr std::int64_t wide_columns = 512;
  constexpr std::int64_t shallow_depth = 16;
  constexpr std::int64_t prefetched_rows = 6;
  const bool mostly_writes = p.columns > wide_columns && p.depth * p.tap_count <= shallow_depth;
  const std::int64_t usual = mostly_writes ? prefetched_rows : block_rows;
  for_each_block(p, usual, [&](const RowBlock& rows) HWY_ATTR { block<T>(p, rows); });
}

template <class T, int Height>
HWY_INLINE void depthwise_rows(const Product& p, std::int64_t row) {
  const hn::ScalableTag<T> tag;
  for (std::int64_t column = 0; column < p.columns; column += lanes_of<T>) {
    const T* const a = static_cast<const T*>(p.a) + row * p.a_step + column;
    hn::Vec<decltype(tag)> sums[Height][1];
    clear<T>(sums);
    for (std::int64_t tap = 0; tap < p.tap_count; ++tap) {
      const auto weights = hn::LoadU(tag, static_cast<const T*>(p.weights) + tap * p.weight_step + column);
      INLOOP_UNROLL
      for (int i = 0; i < Height; ++i) {
        sums[i][0] = hn::MulAdd(hn::LoadU(tag, a + i * p.a_step + p.taps[tap]), weights, sums[i][0]);
      }
    }
    finish(p, Destination<T>::at(p, row, column), sums);
  }
}

template <class T>
void depthwise(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  std::int64_t row = 0;
  for (; row + 6 <= p.rows; row += 6) depthwise_rows<T, 6>(p, row);
  for (; row < p.rows; ++row) depthwise_rows<T, 1>(p, row);
  activate<T>(p, 0, p.rows);
}

void fill(Kernels& kernels) {
  kernels.float32.tiles = tiles<float>;
  kernels.float64.tiles = tiles<double>;
  kernels.float32.tile_vectors = kernels.float64.tile_vectors = widest_tile;
  kernels.float32.depthwise = depthwise<float>;
  kernels.float64.depthwise = depthwise<double>;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_tile_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
