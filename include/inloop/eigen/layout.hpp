// What the adapters of Eigen's types share. Include <inloop/eigen.hpp>, not this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../tensor_ref.hpp"

namespace inloop::detail {

/// Sets `strided` from the shape and the strides, so that a layout that happens to be row-major is copied as a block.
inline void settle_layout(TensorRef& ref) {
  ref.strided = false;
  std::int64_t row_major = 1;
  for (std::size_t axis = ref.shape.size(); axis-- > 0; row_major *= ref.shape[axis]) {
    if (ref.shape[axis] != 1 && ref.strides[axis] != row_major) ref.strided = true;
  }
}

/// `shape` without its first axes of length 1, as far as that brings it down to `rank`.
inline Shape squeezed(const Shape& shape, std::size_t rank) {
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 || result.size() + shape.size() - axis <= rank) result.push_back(shape[axis]);
  }
  return result;
}

/// Stands in for an expression that has no memory of its own, such as a tensor's slice. An output is written back.
template <class Expression, class Plain, bool Writable>
struct Evaluated : TensorRef {
  static constexpr bool writable = Writable;

  explicit Evaluated(const Expression& expression) : expression_(expression), value_(expression) {
    static_cast<TensorRef&>(*this) = Adapter<const Plain, false>(value_);
  }
  Evaluated(const Evaluated&) = delete;
  Evaluated& operator=(const Evaluated&) = delete;
  /// After a failure this stores what was there before.
  ~Evaluated() {
    if constexpr (Writable) const_cast<Expression&>(expression_) = value_;
  }

 private:
  const Expression& expression_;
  Plain value_;
};

}  // namespace inloop::detail
