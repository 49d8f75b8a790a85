// A forest laid out for tables, whose rows go across the byte lanes of a vector. Every test of a tree is made, but for
// a vector of rows at once. Each row's weights are added in the order of the trees, so it has the bits of a single
// call.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "native/kernels/tree_rows.hpp"
#include "native/trees/layout.hpp"

namespace inloop::native::trees {

/// What the trees add up. Those from `starts[i]` up to `starts[i + 1]` add to `width` targets from i on.
struct Sums {
  std::span<const std::size_t> starts;
  std::size_t width;
  /// `width` for each leaf.
  std::span<const float> weights;
};

class ManyRows {
 public:
  /// Null unless a full block of rows is estimated to be quicker than at `row_cycles` for each.
  static std::unique_ptr<const ManyRows> make(const Trees<float>& trees, const Sums& sums, InstructionSet set,
                                              double row_cycles);

  /// How many of so many rows the next block should take. The last few may be quicker one by one.
  std::size_t rows_taken(std::size_t count) const { return rows_taken_[std::min(count, block_rows)]; }
  std::size_t scratch_bytes() const { return alignment + block_rows * (scales_ + width_ * sizeof(float)); }
  /// Up to `block_rows` rows. The steps from one to the next are in floats.
  void score(const float* rows, std::ptrdiff_t row_step, std::size_t count, void* scratch, float* scores,
             std::ptrdiff_t score_step) const;

 private:
  class Builder;
  static constexpr std::size_t alignment = 64;

  RowKernels kernels_ = {};
  std::array<std::uint16_t, block_rows + 1> rows_taken_ = {};
  std::size_t scales_ = 0;
  std::size_t width_ = 1;
  std::vector<std::int32_t> thresholds_;
  std::vector<Ranking> rankings_;
  std::vector<std::uint8_t> sizes_;
  std::vector<RowTest> tests_;
  std::vector<LeafWeights> weights_;
  /// One for each series of trees; they point into the lists above.
  std::vector<RowTrees> series_;
};

}  // namespace inloop::native::trees
