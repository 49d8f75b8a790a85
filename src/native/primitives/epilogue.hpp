// The normalisation, bias and ReLU that a step which only sums rows can take over, with the same bits.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "native/ir/graph.hpp"
#include "native/kernels/kernels.hpp"

namespace inloop::native {

class EpilogueOperations {
 public:
  /// As Primitive::absorb, for a result of float32.
  bool absorb(Op op, const Tensor& other);
  bool makes_zeros() const { return relu_; }
  /// " + add + relu"
  std::string describe() const;
  /// Appends to a primitive's own.
  std::vector<std::int64_t> settings(std::vector<std::int64_t> own) const;
  Epilogue values() const;

 private:
  std::vector<Op> operations_;
  /// The shift, the scale and the bias, or none of them.
  std::array<std::vector<float>, 3> rows_;
  std::size_t next_row_ = 0;
  bool relu_ = false;
};

}  // namespace inloop::native
