// Walking several strided operands together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "native/ir/step.hpp"

namespace inloop::native {

/// Nested loops over the leading axes that some operands share. Binding drops the axes of length 1 and merges those
/// that every operand steps through as one. Loop 0 is the innermost, and there are always at least two.
class Loops {
 public:
  Loops(std::vector<const Tensor*> operands, std::size_t axes);

  /// Returns false if there is nothing to loop over.
  bool bind(const Frame& frame);

  /// How many loops have a length above 1.
  std::size_t depth() const { return depth_; }
  std::int64_t length(std::size_t loop) const { return table_[loop * width_]; }
  /// In elements.
  std::int64_t step(std::size_t operand, std::size_t loop) const {
    return loop < depth_ ? table_[loop * width_ + 1 + operand] : 0;
  }
  std::byte* start(std::size_t operand) const { return operands_[operand].start; }

  /// Calls `use(pointers)`, with one pointer for each operand, for each index of the loops outside the `inner` ones.
  template <class Use>
  void for_each(std::size_t inner, const Use& use) {
    for (std::size_t i = 0; i < operands_.size(); ++i) cursors_[i] = operands_[i].start;
    if (depth_ <= inner) return use(cursors_.data());
    std::fill(counters_.begin(), counters_.end(), 0);
    do {
      use(cursors_.data());
    } while (advance(inner));
  }

 private:
  struct Operand {
    const Tensor* tensor;
    std::int64_t element_bytes;
    std::byte* start = nullptr;
  };

  template <class Width>
  bool merge_axes(const Frame& frame, Width width);

  bool advance(std::size_t loop) {
    for (; loop < depth_; ++loop) {
      const bool wraps = ++counters_[loop] == length(loop);
      const std::int64_t moves = wraps ? 1 - length(loop) : 1;
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        cursors_[i] += moves * step(i, loop) * operands_[i].element_bytes;
      }
      if (!wraps) return true;
      counters_[loop] = 0;
    }
    return false;
  }

  std::vector<Operand> operands_;
  std::size_t width_;
  /// For each axis from the innermost: its length, then each operand's stride. `table_` has their merged values.
  Dims dims_;
  std::vector<std::int64_t> table_;
  std::vector<std::int64_t> counters_;
  std::vector<std::byte*> cursors_;
  std::size_t depth_ = 0;
  bool offsets_vary_ = false;
  /// The frame's count of moves when the starts were found.
  std::uint64_t moves_ = 0;
};

}  // namespace inloop::native
