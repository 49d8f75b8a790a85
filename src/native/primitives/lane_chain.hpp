// Small layers, one after another, for a table whose rows go across the lanes.
#pragma once

#include <span>
#include <vector>

#include "native/primitives/layer.hpp"

namespace inloop::native {

/// Its layers stay steps of their own. Each takes the rows that the chain leaves, and the last also runs the chain.
class LaneChain {
 public:
  /// Whether a layer can be part of one.
  static bool may_hold(const Layer& layer);
  /// Whether a whole block is estimated to be quicker so.
  static bool pays(std::span<const Layer* const> layers);

  /// The inputs are added to, multiplied by or so on with a constant row.
  struct Scaling {
    Op op;
    Tensor row;
  };

  /// `scalings` stand for a step before the layers, which likewise takes the rows that the chain leaves.
  LaneChain(std::span<const Layer* const> layers, std::span<const Scaling> scalings);

  /// How many of a call's rows it takes, from the first on.
  std::int64_t rows_taken(std::int64_t rows) const {
    const std::int64_t rest = rows % kernels_.lanes;
    return rest >= fewest_rows_ ? rows : rows - rest;
  }
  /// The bytes of working memory for so many rows.
  Dim scratch_bytes(const Dim& rows) const { return at_most(fewest_rows_, rows) * (2 * block_bytes_); }
  /// Without its rows.
  LaneProduct product(std::byte* scratch) const;
  void run(const LaneProduct& product) const { kernels_.across_lanes(product); }

 private:
  const TypedKernels& kernels_;
  std::vector<LaneLayer> layers_;
  std::vector<LaneScaling> scalings_;
  std::vector<Storage> constants_;
  std::int64_t block_bytes_ = 0;
  /// That are worth a vector.
  std::int64_t fewest_rows_;
};

}  // namespace inloop::native
