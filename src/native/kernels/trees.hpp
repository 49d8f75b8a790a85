// Finding the leaves of many small trees at once, one tree to a byte lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "inloop/options.hpp"

namespace inloop::native {

/// Up to 255 sorted thresholds on one key, padded with the greatest key. A key's rank is how many lie below it, and
/// fits in a byte.
template <class Key>
struct alignas(64) Scale {
  static constexpr std::size_t side = 16;
  static constexpr std::size_t capacity = side * side - 1;

  Key last_of_row[side];
  Key rows[side][side];
};

/// The n-th branch, in preorder, of each of `lanes` trees, whose leaves are numbered from the left.
struct alignas(64) BranchLanes {
  static constexpr std::size_t lanes = 32;

  std::int8_t scale[lanes];
  /// The right side is taken if the rank, less 128, is greater.
  std::int8_t rank[lanes];
  std::uint8_t first_leaf[lanes];
  /// The first leaf on the right side; 0 where a tree has no more branches.
  std::uint8_t right_leaf[lanes];
};

template <class Key>
struct Sweep {
  /// A byte shuffle reaches this many ranks.
  static constexpr std::size_t scales_per_table = 16;
  static constexpr std::size_t most_scales = 8 * scales_per_table;

  std::span<const Scale<Key>> scales;
  /// For each scale, the position of its key.
  const std::uint32_t* columns;
  /// For each block of `lanes` trees, how many entries of `branches` it has.
  std::span<const std::uint32_t> blocks;
  const BranchLanes* branches;
  /// For each tree, what to add to its leaf's number.
  const std::uint32_t* offsets;
};

/// Writes a number for each tree of each block.
template <class Key>
using SweepKernel = void (*)(const Sweep<Key>& sweep, const Key* keys, std::uint32_t* leaves);

template <class Key>
SweepKernel<Key> sweep_kernel(InstructionSet set, std::size_t scales);

}  // namespace inloop::native
