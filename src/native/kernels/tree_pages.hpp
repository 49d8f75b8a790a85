// Finding the leaves of deep trees with AVX-512, which makes all the tests of five levels at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace inloop::native {

/// A cache line of tests. Those of a subtree form a heap: entry 1 is its root, and entry i leads to 2i or 2i + 1.
/// Subtrees of fewer levels lie side by side.
struct alignas(64) Page {
  static constexpr std::size_t levels = 5;
  static constexpr std::size_t entries = std::size_t{1} << levels;
  /// As a test, it sends every row left. As a row's value, it stands for NaN.
  static constexpr std::uint16_t greatest = UINT16_MAX;

  /// The right side is taken if the value of the test's scale is greater.
  std::uint16_t tests[entries];
};

/// A feature's sorted thresholds, as a search tree whose nodes have `fan` of them, from the root down.
struct Ladder {
  static constexpr std::size_t fan = 16;
  static constexpr std::size_t most_levels = 5;

  const std::uint32_t* levels[most_levels];
  std::uint32_t level_count;
  std::uint32_t column;  ///< Of the keys in which NaN is greatest.
  std::uint32_t scales;
};

/// Trees of one depth, whose subtrees at each stage are in the order of their paths.
struct PageGroup {
  static constexpr std::size_t trees = 16;
  static constexpr std::size_t most_stages = 3;

  /// The first stage has this many levels, from 3 to 5, and each later one has 5.
  std::uint32_t top_levels;
  std::uint32_t stages;
  std::uint32_t first_page[most_stages];
  std::uint32_t first_slot;
};

struct PagedTrees {
  static constexpr std::size_t most_scales = 128;

  std::span<const Ladder> ladders;
  std::span<const PageGroup> groups;
  const Page* pages;
  /// Each test's scale, laid out as the tests are. If null, that is in the low `scale_bits` of the test itself.
  const Page* scale_pages;
  /// For each page, the tests at which NaN goes left.
  const std::uint32_t* nan_goes_left;
  /// A scale's value is a rank, held within `scale_length`, and shifted by `scale_bits`.
  std::uint32_t scale_bits;
  std::uint32_t scale_length;
};

/// Writes a slot for each tree of each group.
using PageKernel = void (*)(const PagedTrees& trees, const std::uint32_t* keys, std::uint32_t* slots);

/// Null if this build has none.
PageKernel page_kernel(std::size_t scales, bool has_scale_pages);

}  // namespace inloop::native
