// The weights and the working memory of a product in 16-bit integers, which is Precision::fast.
//
// Each row of the input and each column of the weights is scaled to a fixed L2 norm and rounded. By the Cauchy-Schwarz
// inequality their product then fits an int32, so its sum is exact and the same on every CPU.
#pragma once

#include <cstdint>

#include "native/kernels/kernels.hpp"

namespace inloop::native {

inline constexpr float integer_row_norm = 32767;
inline constexpr double integer_column_norm = 64000;
/// The error grows with the root of the depth, and is about 1e-3 of a typical result here.
inline constexpr std::int64_t max_integer_depth = 16384;
// Rounding adds at most half the root of the depth to each norm.
static_assert((integer_row_norm + 128) * (integer_column_norm + 128) < INT32_MAX);

struct IntegerWeights {
  /// The vectors of int16 in a panel of `singles`.
  static constexpr std::int64_t single_vectors = 4;

  /// Multiplies each input before it is rounded.
  const float* input_factors;
  /// Multiplies each column's sum.
  const float* column_factors;
  /// Panels of TypedKernels::tile_vectors vectors. In each, a column's weights for inputs 2k and 2k + 1 are neighbours.
  const std::int16_t* pairs;
  /// For one row whose zeros are skipped; may be null. Panels with a row for each input, whose columns are in the order
  /// that interleaving two such rows undoes.
  const std::int16_t* singles;
  /// TypedKernels::tiles.
  ProductKernel in_float32;
};

/// Room for the taps of four rows, a factor for each row of a block, and the block's rows of integers.
struct IntegerScratch {
  static constexpr std::int64_t most_rows = 72;
  static_assert(most_rows % 4 == 0);

  /// Room for two vectors past the end on every target, and an odd number of cache lines of integers.
  static constexpr std::int64_t pitch(std::int64_t depth) { return (round_up(depth, 32) + 32) | 32; }
  static constexpr std::int64_t factors_offset(std::int64_t depth) { return 4 * pitch(depth) * 4; }
  static constexpr std::int64_t rows_offset(std::int64_t depth) {
    return factors_offset(depth) + round_up(most_rows + 4, 16) * 4;
  }
};

}  // namespace inloop::native
