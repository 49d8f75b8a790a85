// Scoring many rows of a forest at once, one row to a byte lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "inloop/options.hpp"

namespace inloop::native {

/// The kernels take up to this many rows at a time, and may compute on all of them.
inline constexpr std::size_t block_rows = 256;

/// The thresholds of one feature. A value's rank is how many lie below it; on each of the feature's scales, which have
/// `scale_length` thresholds each, that becomes a byte.
struct Ranking {
  static constexpr std::size_t scale_length = 255;
  static constexpr std::size_t most_pivots = 32;

  /// Integers that sort as the floats do, padded with the greatest one to `pivots << halvings`.
  const std::int32_t* thresholds;
  /// The last threshold of each run of `1 << halvings`, but for the last run's, is a pivot.
  std::uint32_t runs;
  std::uint32_t halvings;
  std::uint32_t feature;
  std::uint32_t scales;
  /// Of the scales on which NaN ranks lowest, and highest: the first one's position, or -1 if no test needs them.
  std::int32_t first_scale[2];
};

/// A test in a tree whose leaves are numbered from the left. The last three are bytes, each repeated four times so that
/// a plain load spreads it over a vector.
struct RowTest {
  /// Where the ranks on its scale start.
  std::uint32_t ranks;
  /// The right side is taken if the rank, less 128, is greater.
  std::uint32_t rank;
  std::uint32_t first_leaf;
  std::uint32_t right_leaf;
};

/// The weights of 16 leaves: as floats, or byte by byte for a shuffle to pick from.
union alignas(64) LeafWeights {
  static constexpr std::size_t leaves = 16;

  std::uint8_t bytes[sizeof(float)][leaves];
  float whole[leaves];
};

/// Trees of up to 256 leaves that add to the same `width` targets.
struct RowTrees {
  /// For each tree, its number of tests.
  std::span<const std::uint8_t> sizes;
  /// In preorder.
  const RowTest* tests;
  /// For each tree and each target, as many as hold its leaves.
  const LeafWeights* weights;
  std::size_t width;
};

struct RowKernels {
  /// Writes `block_rows` bytes for each scale. A row starts `step` floats after the one before.
  void (*rank)(std::span<const Ranking> rankings, const float* rows, std::ptrdiff_t step, std::size_t count,
               std::int8_t* ranks);
  /// Writes each row's `width` sums, `step` floats apart. `sums` is room for `block_rows` floats for each target.
  void (*sum)(const RowTrees& trees, const std::int8_t* ranks, std::size_t count, float* sums, float* scores,
              std::ptrdiff_t step);
  /// The rows in a vector.
  std::size_t lanes;
  bool takes_whole_weights;
};

RowKernels row_kernels(InstructionSet set);

}  // namespace inloop::native
