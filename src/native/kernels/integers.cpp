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

HWY_INLINE const float* input_row(const Product& p, std::int64_t group, std::int64_t row) {
  return static_cast<const float*>(p.a) + group * p.a_group_step + row * p.a_step;
}

/// A row in one piece: where it lies, or else a copy in `room`.
HWY_INLINE const float* joined_taps(const Product& p, const float* row, float* room) {
  if (p.tap_count == 1) return row;
  for (std::int64_t tap = 0; tap < p.tap_count; ++tap) {
    transform(room + tap * p.depth, row + p.taps[tap], p.depth, [](V x) HWY_ATTR { return x; });
  }
  return room;
}

HWY_INLINE void round_row(const float* from, const float* input_factors, float factor, std::int64_t depth,
                          std::int16_t* to) {
  const math::Floats tag;
  // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
  const V magic = math::set(12582912.0F);
  const auto rounded = [&](std::int64_t k) HWY_ATTR {
    const V value = hn::Mul(hn::LoadU(tag, from + k), hn::LoadU(tag, input_factors + k));
    const V sum = hn::MulAdd(value, math::set(factor), magic);
    return hn::Sub(hn::BitCast(math::Integers(), sum), hn::BitCast(math::Integers(), magic));
  };
  std::int64_t k = 0;
  for (; k + lanes < depth; k += 2 * lanes) {
    hn::StoreU(hn::OrderedDemote2To(Shorts(), rounded(k), rounded(k + lanes)), Shorts(), to + k);
  }
  if (k < depth) hn::StoreU(hn::OrderedDemote2To(Shorts(), rounded(k), rounded(k)), Shorts(), to + k);
}

/// Finds the factors of `count` rows, which are up to four: those that make them integers, and what those are worth.
HWY_INLINE void measure_rows(const float* const* given, std::int64_t count, const float* input_factors,
                             std::int64_t depth, float* factors, float* worths) {
  const Four tag;
  const float* rows[4];
  for (std::int64_t i = 0; i < 4; ++i) rows[i] = given[std::min(i, count - 1)];
  const auto add_square = [&](auto sum, std::int64_t k, int i) HWY_ATTR {
    const auto value = hn::Mul(Eight<float>::load(rows[i] + k), Eight<float>::load(input_factors + k));
    return hn::MulAdd(value, value, sum);
  };
  Eight<float>::V partial[4];
  Eight<float>::gather(partial, depth, 0, add_square, Plus());
  const auto squares = fold_four(partial, Plus());
  // Outside this range, the squares may have overflowed or vanished.
  const auto usable = hn::And(hn::Gt(squares, hn::Set(tag, 1e-30F)), hn::Lt(squares, hn::Set(tag, 1e30F)));
  const auto worth = hn::Mul(hn::Sqrt(squares), hn::Set(tag, 1 / integer_row_norm));
  hn::StoreU(hn::IfThenElseZero(usable, hn::Div(hn::Set(tag, 1), worth)), tag, factors);
  hn::StoreU(worth, tag, worths);
}

/// Returns whether integers can hold all the rows.
HWY_NOINLINE bool round_block(const Product& p, const RowBlock& block, const Rounded& given) {
  const Rounded r = given;
  const float* const input_factors = p.integers->input_factors;
  const std::int64_t all = block.groups * block.rows;
  // Measuring many rows before any is rounded hides the wait for each root. There is room for the taps of four.
  const std::int64_t together = p.tap_count == 1 ? all : 4;
  const float* rows[IntegerScratch::most_rows];
  float factors[IntegerScratch::most_rows];
  bool all_held = true;
  for (std::int64_t first = 0, group = block.group, row = 0; first < all; first += together) {
    const std::int64_t end = std::min(first + together, all);
    for (std::int64_t i = first; i < end; ++i) {
      rows[i] = joined_taps(p, input_row(p, group, block.row + row), r.floats + i % 4 * r.pitch);
      if (++row < block.rows) continue;
      row = 0;
      ++group;
    }
    for (std::int64_t i = first; i < end; i += 4) {
      measure_rows(rows + i, std::min<std::int64_t>(4, end - i), input_factors, r.depth, factors + i, r.factors + i);
    }
    for (std::int64_t i = first; i < end; ++i) {
      round_row(rows[i], input_factors, factors[i], r.depth, r.rows + i * r.pitch);
      if (HWY_UNLIKELY(factors[i] == 0) && std::count(rows[i], rows[i] + r.depth, 0.0F) != r.depth) {
        r.factors[i] = NAN;
        all_held = false;
      }
    }
  }
  return all_held;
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

/// A vector of sums of products of pairs.
struct Sum {
  HWY_INLINE Sum() : first(hn::Zero(math::Integers())), second(first) {}

  HWY_INLINE V value(float row_factor, const float* column_factors) const {
    const V total = hn::ConvertTo(math::Floats(), hn::RearrangeToOddPlusEven(first, second));
    return hn::Mul(hn::Mul(total, math::set(row_factor)), hn::LoadU(math::Floats(), column_factors));
  }

  hn::Vec<math::Integers> first;
  hn::Vec<math::Integers> second;  ///< Only NEON uses it.
};

/// Adds the products of x with each of the weights to their sums. With `Vnni`, one instruction multiplies and adds.
template <bool Vnni, int Count>
HWY_INLINE void accumulate(Sum* sums, Pairs x, const Pairs (&weights)[Count]) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  // Left to itself, GCC moves products far ahead of their sums and runs out of registers. All the products and then all
  // the sums is the quickest order on Zen 3, by an eighth. A member that an asm statement names would stay in memory.
  decltype(x.raw) terms[Count];
  INLOOP_UNROLL
  for (int j = 0; j < Count; ++j) {
    auto term = weights[j].raw;
    if constexpr (!Vnni) asm volatile("vpmaddwd %2, %1, %0" : "=v"(term) : "v"(x.raw), "v"(weights[j].raw));
    terms[j] = term;
  }
  INLOOP_UNROLL
  for (int j = 0; j < Count; ++j) {
    auto sum = sums[j].first.raw;
    if constexpr (Vnni) {
      asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(x.raw), "v"(terms[j]));
    } else {
      asm volatile("vpaddd %1, %0, %0" : "+v"(sum) : "v"(terms[j]));
    }
    sums[j].first.raw = sum;
  }
#else
  INLOOP_UNROLL
  for (int j = 0; j < Count; ++j) {
    sums[j].first = hn::ReorderWidenMulAccumulate(math::Integers(), x, weights[j], sums[j].first, sums[j].second);
  }
#endif
}

HWY_INLINE Pairs repeated_pair(const std::int16_t* pair) {
  std::int32_t both = 0;
  std::memcpy(&both, pair, sizeof both);
  return hn::BitCast(Shorts(), hn::Set(math::Integers(), both));
}

/// The block's rows from `row` on, by `Width` vectors from `to`'s column on. Those may span several panels.
template <bool Vnni, int Height, int Width>
void tile(const Product& p, const Rounded& r, std::int64_t row, const Destination<float>& to) {
  Sum sums[Height][Width];
  const std::int64_t pitch = r.pitch;
  const std::int64_t depth = round_up(r.depth, 2);
  const std::int64_t panel_step = depth * widest_tile * lanes;
  const std::int16_t* w = p.integers->pairs + to.column * depth;
  const std::int16_t* a = r.rows + row * pitch;
  const std::int16_t* const end = a + depth;
  do {
    Pairs columns[Width];
    INLOOP_UNROLL
    for (int j = 0; j < Width; ++j) {
      columns[j] = hn::LoadU(Shorts(), w + j / widest_tile * panel_step + j % widest_tile * 2 * lanes);
    }
    INLOOP_UNROLL
    for (int i = 0; i < Height; ++i) accumulate<Vnni>(sums[i], repeated_pair(a + i * pitch), columns);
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
  // A single row waits for its weights, and takes them faster from several panels at once.
  constexpr std::int64_t together = 6 / widest_tile;
  const bool is_single = block.rows * block.groups == 1 && together > 1;
  const std::int64_t wide_tiles = is_single ? (p.columns + lanes - 1) / (together * width) : 0;
  const std::int64_t count = panels - wide_tiles * (together - 1);
  for (std::int64_t turn = 0; turn < count; ++turn) {
    const std::int64_t i = p.backwards ? count - 1 - turn : turn;
    const std::int64_t column = (i + std::min(i, wide_tiles) * (together - 1)) * width;
    if (i < wide_tiles) {
      tile<Vnni, 1, together * widest_tile>(p, r, 0, Destination<float>::at(p, block.row, column, block.group));
      continue;
    }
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
    Sum sums[2 * vectors];
    for (std::int64_t i = 0; i < count; i += 2) {
      const Pairs x = repeated_pair(values + i);
      INLOOP_UNROLL
      for (int j = 0; j < vectors; ++j) {
        const Pairs even = hn::LoadU(Shorts(), panel + offsets[i] + j * 2 * lanes);
        const Pairs odd = hn::LoadU(Shorts(), panel + offsets[i + 1] + j * 2 * lanes);
        const Pairs pairs[] = {hn::InterleaveLower(Shorts(), even, odd), hn::InterleaveUpper(Shorts(), even, odd)};
        accumulate<Vnni>(sums + 2 * j, x, pairs);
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
  constexpr std::int64_t deepest_usual_row = 192;
  for_each_block(p, r.depth <= deepest_usual_row ? usual_rows : usual_rows / 2, [&](const RowBlock& block) HWY_ATTR {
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
