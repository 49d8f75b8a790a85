// Constant weights in 16-bit integers.
#pragma once

#include "core/storage.hpp"
#include "native/kernels/integers.hpp"

namespace inloop::native {

/// A finite matrix in panels of `width` columns, each with one row for each input.
struct Panels {
  float at(std::int64_t row, std::int64_t column) const {
    return data[(column / width * depth + row) * width + column % width];
  }

  const float* data;
  std::int64_t depth, columns, width;
};

class IntegerMatrix {
 public:
  /// `for_sparse_row` is for a layer that often gets one row, of which about half is zeros.
  IntegerMatrix(const Panels& matrix, const TypedKernels& kernels, bool for_sparse_row);

  const IntegerWeights& weights() const { return weights_; }

 private:
  Storage input_factors_, column_factors_, pairs_, singles_;
  IntegerWeights weights_ = {};
};

}  // namespace inloop::native
