// Matrix products in 16-bit integers. integers.hpp describes the method.
#include "native/kernels/integers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/integers.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"
#include "native/kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

using math::V;
using Shorts = hn::ScalableTag<std::int16_t>;
using Pairs = hn::Vec<Shorts>;
constexpr std::int64_t lanes = lanes_of<float>;

/// A block of rows in integers.
struct Rounded {
  explicit HWY_INLINE Rounded(const Product& p)
      : depth(p.depth * p.tap_count),
        pitch(IntegerScratch::pitch(depth)),
        floats(static_cast<float*>(p.scratch)),
        factors(floats + IntegerScratch::factors_offset(depth) / 4),
        rows(static_cast<std::int16_t*>(p.scratch) + IntegerScratch::rows_offset(depth) / 2) {}

  std::int64_t depth;
  std::int64_t pitch;
  float* floats;
  /// What an integer of each row is worth. NaN for a row that is left to float32.
  float* factors;
  std::int16_t* rows;
};

HWY_INLINE void scale_row(const Product& p, const float* row, float* to) {
  const math::Floats tag;
  const std::int64_t depth = p.depth;
  const float* factors = p.integers->input_factors;
  for (std::int64_t tap = 0; tap < p.tap_count; ++tap, to += depth, factors += depth) {
    const float* const from = row + p.taps[tap];
    for (std::int64_t k = 0; k < depth; k += lanes) {
      hn::StoreU(hn::Mul(hn::LoadU(tag, from + k), hn::LoadU(tag, factors + k)), tag, to + k);
    }
  }
}

HWY_INLINE void round_row(const float* from, float factor, std::int64_t depth, std::int16_t* to) {
  // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
  const V magic = math::set(12582912.0F);
  const auto rounded = [&](std::int64_t k) HWY_ATTR {
    const V sum = hn::MulAdd(hn::LoadU(math::Floats(), from + k), math::set(factor), magic);
    return hn::Sub(hn::BitCast(math::Integers(), sum), hn::BitCast(math::Integers(), magic));
  };
  for (std::int64_t k = 0; k < depth; k += 2 * lanes) {
    hn::StoreU(hn::OrderedDemote2To(Shorts(), rounded(k), rounded(k + lanes)), Shorts(), to + k);
  }
}

/// Rounds the `count` rows in `r.floats`, which are up to four, into the block's rows from `first` on. Returns whether
/// integers can hold them all.
HWY_NOINLINE bool round_rows(const Rounded& given, std::int64_t first, std::int64_t count) {
  const Rounded r = given;
  const Four tag;
  const float* rows[4];
  for (std::int64_t i = 0; i < 4; ++i) rows[i] = r.floats + std::min(i, count - 1) * r.pitch;
  const auto add_square = [&](auto sum, std::int64_t k, int i) HWY_ATTR {
    const auto value = Eight<float>::load(rows[i] + k);
    return hn::MulAdd(value, value, sum);
  };
  Eight<float>::V partial[4];
  Eight<float>::gather(partial, r.depth, 0, add_square, Plus());
  const auto squares = fold_four(partial, Plus());
  // Outside this range, the squares may have overflowed or vanished.
  const auto usable = hn::And(hn::Gt(squares, hn::Set(tag, 1e-30F)), hn::Lt(squares, hn::Set(tag, 1e30F)));
  const auto worth = hn::Mul(hn::Sqrt(squares), hn::Set(tag, 1 / integer_row_norm));
  float factors[4];
  hn::StoreU(hn::IfThenElseZero(usable, hn::Div(hn::Set(tag, 1), worth)), tag, factors);
  hn::StoreU(worth, tag, r.factors + first);
  bool all_held = true;
  for (std::int64_t i = 0; i < count; ++i) {
    round_row(rows[i], factors[i], r.depth, r.rows + (first + i) * r.pitch);
    if (HWY_UNLIKELY(factors[i] == 0) && std::count(rows[i], rows[i] + r.depth, 0.0F) != r.depth) {
      r.factors[first + i] = NAN;
      all_held = false;
    }
  }
  return all_held;
}

HWY_INLINE const float* input_row(const Product& p, std::int64_t group, std::int64_t row) {
  return static_cast<const float*>(p.a) + group * p.a_group_step + row * p.a_step;
}

HWY_NOINLINE bool round_block(const Product& p, const RowBlock& block, const Rounded& r) {
  bool all_held = true;
  std::int64_t done = 0;
  for (std::int64_t group = block.group; group < block.group + block.groups; ++group) {
    for (std::int64_t row = block.row; row < block.row + block.rows; ++row) {
      scale_row(p, input_row(p, group, row), r.floats + done % 4 * r.pitch);
      if (++done % 4 == 0) all_held &= round_rows(r, done - 4, 4);
    }
  }
  return (done % 4 == 0 || round_rows(r, done - done % 4, done % 4)) && all_held;
}

HWY_NOINLINE void redo_in_float32(const Product& p, const RowBlock& block, const Rounded& r) {
  for (std::int64_t i = 0; i < block.groups * block.rows; ++i) {
    if (!std::isnan(r.factors[i])) continue;
    const std::int64_t group = block.group + i / block.rows;
    const std::int64_t row = block.row + i % block.rows;
    const auto to = Destination<float>::at(p, row, 0, group);
    Product alone = p;
    alone.a = input_row(p, group, row);
    alone.out = to.out;
    alone.addend = p.addend ? static_cast<const float*>(p.addend) + to.addend : nullptr;
    alone.activation = nullptr;
    alone.rows = 1;
    alone.more_groups = 0;
    p.integers->in_float32(&alone);
  }
}

/// A vector of sums of products of pairs. With `Vnni`, one instruction multiplies and adds.
template <bool Vnni>
struct Sum {
  HWY_INLINE Sum() : first(hn::Zero(math::Integers())), second(first) {}

  HWY_INLINE void add(Pairs a, Pairs b) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (Vnni) {
      asm("vpdpwssd %2, %1, %0" : "+v"(first.raw) : "v"(a.raw), "v"(b.raw));
      return;
    }
#endif
    first = hn::ReorderWidenMulAccumulate(math::Integers(), a, b, first, second);
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    // Keeps the compiler from moving all of a tile's products ahead of its sums, for which there are no registers.
    asm volatile("" : "+v"(first.raw));
#endif
  }

  HWY_INLINE V value(float row_factor, const float* column_factors) const {
    const V total = hn::ConvertTo(math::Floats(), hn::RearrangeToOddPlusEven(first, second));
    return hn::Mul(hn::Mul(total, math::set(row_factor)), hn::LoadU(math::Floats(), column_factors));
  }

  hn::Vec<math::Integers> first;
  hn::Vec<math::Integers> second;  ///< Only NEON uses it.
};

HWY_INLINE Pairs repeated_pair(const std::int16_t* pair) {
  std::int32_t both = 0;
  std::memcpy(&both, pair, sizeof both);
  return hn::BitCast(Shorts(), hn::Set(math::Integers(), both));
}

/// The block's rows from `row` on, by the panel that starts at `to`'s column.
template <bool Vnni, int Height, int Width>
void tile(const Product& p, const Rounded& r, std::int64_t row, const Destination<float>& to) {
  Sum<Vnni> sums[Height][Width];
  const std::int64_t pitch = r.pitch;
  const std::int64_t depth = round_up(r.depth, 2);
  const std::int16_t* w = p.integers->pairs + to.column * depth;
  const std::int16_t* a = r.rows + row * pitch;
  const std::int16_t* const end = a + depth;
  do {
    Pairs columns[Width];
    INLOOP_UNROLL
    for (int j = 0; j < Width; ++j) columns[j] = hn::LoadU(Shorts(), w + j * 2 * lanes);
    INLOOP_UNROLL
    for (int i = 0; i < Height; ++i) {
      const Pairs x = repeated_pair(a + i * pitch);
      INLOOP_UNROLL
      for (int j = 0; j < Width; ++j) sums[i][j].add(x, columns[j]);
    }
    w += widest_tile * 2 * lanes;
    a += 2;
  } while (a != end);
  V values[Height][Width];
  const float* const column_factors = p.integers->column_factors + to.column;
  INLOOP_UNROLL
  for (int i = 0; i < Height; ++i) {
    INLOOP_UNROLL
    for (int j = 0; j < Width; ++j) values[i][j] = sums[i][j].value(r.factors[row + i], column_factors + j * lanes);
  }
  finish(p, to, values);
}

constexpr int tallest = 6;

template <bool Vnni, int... Shapes>
constexpr auto tile_table(std::integer_sequence<int, Shapes...> /*from 0*/) {
  return std::array{tile<Vnni, Shapes % tallest + 1, Shapes / tallest + 1>...};
}

template <bool Vnni>
HWY_INLINE void multiply_block(const Product& p, const RowBlock& block, const Rounded& r) {
  static constexpr auto table = tile_table<Vnni>(std::make_integer_sequence<int, tallest * widest_tile>());
  constexpr std::int64_t width = widest_tile * lanes;
  const std::int64_t panels = (p.columns + width - 1) / width;
  // The tiles' heights differ by at most one.
  const auto tiles = static_cast<std::uint32_t>((block.rows + tallest - 1) / tallest);
  const std::uint32_t low = static_cast<std::uint32_t>(block.rows) / tiles;
  const std::uint32_t taller = static_cast<std::uint32_t>(block.rows) % tiles;
  for (std::int64_t i = 0; i < panels; ++i) {
    const std::int64_t column = (p.backwards ? panels - 1 - i : i) * width;
    const std::int64_t last_vector = (std::min(p.columns - column, width) - 1) / lanes;
    for (std::int64_t g = 0, row = 0; g < block.groups; ++g) {
      auto to = Destination<float>::at(p, block.row, column, block.group + g);
      for (std::uint32_t which = 0; which < tiles; ++which) {
        const std::int64_t height = low + (which < taller ? 1 : 0);
        table[last_vector * tallest + height - 1](p, r, row, to);
        to = to.below(p, height);
        row += height;
      }
    }
  }
}

/// One row, of which only the values that are not zero are multiplied, two at a time.
template <bool Vnni>
HWY_NOINLINE void multiply_sparse_row(const Product& p, const Rounded& r) {
  constexpr int vectors = IntegerWeights::single_vectors;
  constexpr std::int64_t width = vectors * 2 * lanes;
  auto* const offsets = reinterpret_cast<std::int32_t*>(r.floats);
  std::int16_t* const values = r.rows;
  std::int64_t count = 0;
  for (std::int64_t k = 0, depth = r.depth; k < depth; ++k) {
    const std::int16_t value = values[k];
    values[count] = value;
    offsets[count] = static_cast<std::int32_t>(k * width);
    count += value != 0 ? 1 : 0;
  }
  values[count] = 0;
  offsets[count] = 0;
  for (std::int64_t first = 0; first < p.columns; first += width) {
    const std::int16_t* const panel = p.integers->singles + first * r.depth;
    Sum<Vnni> sums[2 * vectors];
    for (std::int64_t i = 0; i < count; i += 2) {
      const Pairs x = repeated_pair(values + i);
      INLOOP_UNROLL
      for (int j = 0; j < vectors; ++j) {
        const Pairs even = hn::LoadU(Shorts(), panel + offsets[i] + j * 2 * lanes);
        const Pairs odd = hn::LoadU(Shorts(), panel + offsets[i + 1] + j * 2 * lanes);
        sums[2 * j].add(x, hn::InterleaveLower(Shorts(), even, odd));
        sums[2 * j + 1].add(x, hn::InterleaveUpper(Shorts(), even, odd));
      }
    }
    INLOOP_UNROLL
    for (int j = 0; j < 2 * vectors; ++j) {
      const std::int64_t column = first + j * lanes;
      if (column >= p.columns) break;
      V value[1][1] = {{sums[j].value(r.factors[0], p.integers->column_factors + column)}};
      finish(p, Destination<float>::at(p, 0, column), value);
    }
  }
}

template <bool Vnni>
void integer_tiles(const void* argument) {
  const Product& p = *static_cast<const Product*>(argument);
  const Rounded r(p);
  // A block's integers should stay in the first cache.
  constexpr std::int64_t usual_rows = IntegerScratch::most_rows * 2 / 3;
  for_each_block(p, r.depth <= 192 ? usual_rows : usual_rows / 2, [&](const RowBlock& block) HWY_ATTR {
    const bool all_held = round_block(p, block, r);
    if (p.integers->singles && p.rows == 1 && p.more_groups == 0) {
      multiply_sparse_row<Vnni>(p, r);
    } else {
      multiply_block<Vnni>(p, block, r);
    }
    if (!all_held) redo_in_float32(p, block, r);
    activate<float>(p, block.group * p.rows + block.row, block.groups * block.rows);
  });
}

void fill(Kernels& kernels) {
  kernels.float32.integer_tiles = integer_tiles<false>;
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512vnni")) kernels.float32.integer_tiles = integer_tiles<true>;
#endif
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_integer_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
