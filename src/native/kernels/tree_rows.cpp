// Scoring many rows of a forest at once, one row to a byte lane.
#include "native/kernels/tree_rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/tree_rows.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

using Bytes = hn::ScalableTag<std::int8_t>;
using Words = hn::ScalableTag<std::int32_t>;
constexpr std::size_t byte_lanes = lanes_of<std::int8_t>;
constexpr std::size_t word_lanes = lanes_of<std::int32_t>;

/// Replaces the bits of a vector of rows' floats by their ranks, and NaN by -1.
HWY_INLINE void rank_in_place(const Ranking& ranking, std::int32_t* values) {
  const Words d;
  constexpr std::size_t parts = byte_lanes / word_lanes;
  hn::Vec<Words> keys[parts];
  hn::Vec<Words> ranks[parts];
  const auto magnitude = [&](std::size_t i)
                             HWY_ATTR { return hn::And(hn::Load(d, values + i * word_lanes), hn::Set(d, INT32_MAX)); };
  INLOOP_UNROLL
  for (std::size_t i = 0; i < parts; ++i) {
    const auto sign = hn::BroadcastSignBit(hn::Load(d, values + i * word_lanes));
    keys[i] = hn::Sub(hn::Xor(magnitude(i), sign), sign);
    ranks[i] = hn::Zero(d);
  }
  const std::size_t run = std::size_t{1} << ranking.halvings;
  for (std::size_t end = run; end < ranking.runs * run; end += run) {
    const auto pivot = hn::Set(d, ranking.thresholds[end - 1]);
    INLOOP_UNROLL
    for (std::size_t i = 0; i < parts; ++i) ranks[i] = hn::Sub(ranks[i], hn::VecFromMask(d, hn::Gt(keys[i], pivot)));
  }
  INLOOP_UNROLL
  for (auto& rank : ranks) rank = hn::ShiftLeftSame(rank, static_cast<int>(ranking.halvings));
  for (std::size_t half = run / 2; half > 0; half /= 2) {
    INLOOP_UNROLL
    for (std::size_t i = 0; i < parts; ++i) {
      const auto is_above = hn::Gt(keys[i], hn::GatherIndex(d, ranking.thresholds + half - 1, ranks[i]));
      ranks[i] = hn::Add(ranks[i], hn::IfThenElseZero(is_above, hn::Set(d, static_cast<std::int32_t>(half))));
    }
  }
  constexpr std::int32_t infinity = 0x7f800000;
  INLOOP_UNROLL
  for (std::size_t i = 0; i < parts; ++i) {
    const auto is_nan = hn::VecFromMask(d, hn::Gt(magnitude(i), hn::Set(d, infinity)));
    hn::Store(hn::Or(ranks[i], is_nan), d, values + i * word_lanes);
  }
}

/// Each scale gets the ranks that fall on it, less 128; the others are held at its ends.
HWY_INLINE void write_scales(const std::int32_t* ranks, std::size_t count, bool nan_is_highest, std::size_t scales,
                             std::int8_t* out) {
  const Words d;
  const hn::Repartition<std::int16_t, Words> halves;
  for (std::size_t scale = 0; scale < scales; ++scale, out += block_rows) {
    const auto middle = hn::Set(d, static_cast<std::int32_t>(scale * Ranking::scale_length + 128));
    const auto kept_bits = hn::Set(d, nan_is_highest ? INT32_MAX : -1);
    const auto part = [&](std::size_t at)
                          HWY_ATTR { return hn::Sub(hn::And(hn::Load(d, ranks + at), kept_bits), middle); };
    for (std::size_t row = 0; row < count; row += byte_lanes) {
      const auto low = hn::OrderedDemote2To(halves, part(row), part(row + word_lanes));
      const auto high = hn::OrderedDemote2To(halves, part(row + 2 * word_lanes), part(row + 3 * word_lanes));
      hn::Store(hn::OrderedDemote2To(Bytes(), low, high), Bytes(), out + row);
    }
  }
}

void rank_rows(std::span<const Ranking> rankings, const float* rows, std::ptrdiff_t step, std::size_t count,
               std::int8_t* ranks) {
  alignas(64) std::int32_t values[block_rows] = {};
  for (const Ranking& ranking : rankings) {
    const float* value = rows + ranking.feature;
    INLOOP_UNROLL
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(values + row, value + static_cast<std::ptrdiff_t>(row) * step, sizeof(float));
    }
    for (std::size_t row = 0; row < count; row += byte_lanes) rank_in_place(ranking, values + row);
    for (const int side : {0, 1}) {
      const std::int32_t first = ranking.first_scale[side];
      if (first >= 0) write_scales(values, count, side == 1, ranking.scales, ranks + first * block_rows);
    }
  }
}

#if HWY_TARGET <= HWY_AVX3
constexpr bool takes_whole_weights = true;

/// One instruction, which the compiler does not find by itself.
HWY_INLINE hn::Mask<Bytes> and_equal(hn::Mask<Bytes> mask, hn::Vec<Bytes> a, hn::Vec<Bytes> b) {
  return {_mm512_mask_cmpeq_epi8_mask(mask.raw, a.raw, b.raw)};
}

/// Adds each row's weight to its sum. A permute picks from 32 weights, and reads only the low bits of an index.
HWY_INLINE void add_weights(hn::Vec<Bytes> leaf, const LeafWeights* tables, std::size_t count, float* sums) {
  const hn::ScalableTag<float> d;
  INLOOP_UNROLL
  for (std::size_t part = 0; part < sizeof(float); ++part, sums += word_lanes) {
    const auto index = hn::ShiftRightSame(hn::BitCast(Words(), leaf), static_cast<int>(8 * part));
    const auto from = [&](std::size_t first) HWY_ATTR {
      const auto high = hn::Load(d, tables[std::min(first + 1, count - 1)].whole);
      return hn::TwoTablesLookupLanes(d, hn::Load(d, tables[first].whole), high, hn::Indices512<float>{index.raw});
    };
    auto weights = from(0);
#pragma GCC unroll 1
    for (std::size_t first = 2; first < count; first += 2) {
      const auto last_before = hn::Set(Words(), static_cast<std::int32_t>(first * LeafWeights::leaves - 1));
      const auto is_later = hn::Gt(hn::And(index, hn::Set(Words(), 0xff)), last_before);
      weights = hn::IfThenElse(hn::RebindMask(d, is_later), from(first), weights);
    }
    hn::Store(hn::Add(hn::Load(d, sums), weights), d, sums);
  }
}

constexpr std::size_t sum_position(std::size_t row) {
  const std::size_t lane = row % byte_lanes;
  return row - lane + lane % 4 * word_lanes + lane / 4;
}
#else
constexpr bool takes_whole_weights = false;

HWY_INLINE hn::Mask<Bytes> and_equal(hn::Mask<Bytes> mask, hn::Vec<Bytes> a, hn::Vec<Bytes> b) {
  return hn::And(mask, hn::Eq(a, b));
}

/// Adds each row's weight to its sum. Interleaving works within 16 lanes, so the sums are in the order of sum_position.
HWY_INLINE void add_weights(hn::Vec<Bytes> leaf, const LeafWeights* tables, std::size_t count, float* sums) {
  const Bytes d;
  const auto table = [&](std::size_t number, std::size_t byte) HWY_ATTR {
    return hn::LoadDup128(d, reinterpret_cast<const std::int8_t*>(tables[number].bytes[byte]));
  };
  hn::Vec<Bytes> bytes[sizeof(float)];
  if (count == 1) {
    INLOOP_UNROLL
    for (std::size_t i = 0; i < sizeof(float); ++i) bytes[i] = hn::TableLookupBytes(table(0, i), leaf);
  } else {
    INLOOP_UNROLL
    for (auto& byte : bytes) byte = hn::Zero(d);
    for (std::size_t number = 0; number < count; ++number, leaf = hn::Sub(leaf, hn::Set(d, LeafWeights::leaves))) {
      const auto within = hn::Or(leaf, hn::VecFromMask(d, hn::Gt(leaf, hn::Set(d, LeafWeights::leaves - 1))));
      INLOOP_UNROLL
      for (std::size_t i = 0; i < sizeof(float); ++i) {
        bytes[i] = hn::Or(bytes[i], hn::TableLookupBytesOr0(table(number, i), within));
      }
    }
  }
  const hn::Repartition<std::int16_t, Bytes> halves;
  const hn::ScalableTag<float> floats;
  const auto add_pairs = [&](hn::Vec<Bytes> low_bytes, hn::Vec<Bytes> high_bytes, float* to) HWY_ATTR {
    const auto low = hn::BitCast(halves, low_bytes);
    const auto high = hn::BitCast(halves, high_bytes);
    const auto first = hn::BitCast(floats, hn::InterleaveLower(halves, low, high));
    const auto second = hn::BitCast(floats, hn::InterleaveUpper(halves, low, high));
    hn::Store(hn::Add(hn::Load(floats, to), first), floats, to);
    hn::Store(hn::Add(hn::Load(floats, to + word_lanes), second), floats, to + word_lanes);
  };
  add_pairs(hn::InterleaveLower(d, bytes[0], bytes[1]), hn::InterleaveLower(d, bytes[2], bytes[3]), sums);
  add_pairs(hn::InterleaveUpper(d, bytes[0], bytes[1]), hn::InterleaveUpper(d, bytes[2], bytes[3]),
            sums + 2 * word_lanes);
}

constexpr std::size_t sum_position(std::size_t row) {
  const std::size_t lane = row % byte_lanes;
  return row - lane + lane % 16 / 4 * word_lanes + lane / 16 * 4 + lane % 4;
}
#endif

/// Each lane holds the leftmost leaf that its row may still reach. In preorder, a test is on the row's path exactly if
/// that is the test's own first leaf; if the row then goes right, it moves on to the first leaf of that side.
template <std::size_t Vectors>
void sum_vectors(const RowTrees& trees, const std::int8_t* ranks, float* sums) {
  const Bytes d;
  const auto spread = [&](std::uint32_t four)
                          HWY_ATTR { return hn::BitCast(d, hn::Set(hn::ScalableTag<std::uint32_t>(), four)); };
  const RowTest* test = trees.tests;
  const LeafWeights* weights = trees.weights;
  for (const std::size_t size : trees.sizes) {
    hn::Vec<Bytes> leaves[Vectors];
    INLOOP_UNROLL
    for (auto& leaf : leaves) leaf = hn::Zero(d);
    for (const RowTest* const end = test + size; test != end; ++test) {
      const std::int8_t* const scale = ranks + test->ranks;
      const auto rank = spread(test->rank);
      const auto first_leaf = spread(test->first_leaf);
      const auto right_leaf = spread(test->right_leaf);
      INLOOP_UNROLL
      for (std::size_t i = 0; i < Vectors; ++i) {
        const auto moves = and_equal(hn::Lt(rank, hn::Load(d, scale + i * byte_lanes)), leaves[i], first_leaf);
        leaves[i] = hn::IfThenElse(moves, right_leaf, leaves[i]);
      }
    }
    const std::size_t tables = size / LeafWeights::leaves + 1;
    for (std::size_t target = 0; target < trees.width; ++target, weights += tables) {
      INLOOP_UNROLL
      for (std::size_t i = 0; i < Vectors; ++i) {
        add_weights(leaves[i], weights, tables, sums + target * block_rows + i * byte_lanes);
      }
    }
  }
}

template <std::size_t... Counts>
constexpr auto sum_table(std::index_sequence<Counts...> /*from 0*/) {
  return std::array{sum_vectors<Counts + 1>...};
}

void sum_rows(const RowTrees& trees, const std::int8_t* ranks, std::size_t count, float* sums, float* scores,
              std::ptrdiff_t step) {
  static constexpr auto by_count = sum_table(std::make_index_sequence<HWY_MIN(8, block_rows / byte_lanes)>());
  std::fill_n(sums, trees.width * block_rows, 0.0F);
  const std::size_t vectors = (count + byte_lanes - 1) / byte_lanes;
  for (std::size_t done = 0; done < vectors;) {
    const std::size_t together = std::min<std::size_t>(vectors - done, by_count.size());
    by_count[together - 1](trees, ranks + done * byte_lanes, sums + done * byte_lanes);
    done += together;
  }
  for (std::size_t target = 0; target < trees.width; ++target, sums += block_rows, ++scores) {
    for (std::size_t row = 0; row < count; ++row) {
      scores[static_cast<std::ptrdiff_t>(row) * step] = sums[sum_position(row)];
    }
  }
}

RowKernels make_row_kernels() { return {rank_rows, sum_rows, byte_lanes, takes_whole_weights}; }

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inloop::native {

RowKernels row_kernels(InstructionSet set) { return INLOOP_FOR_SET(set, make_row_kernels)(); }

}  // namespace inloop::native
#endif
