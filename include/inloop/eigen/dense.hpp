// Eigen's Matrix and Array, with their blocks, maps and expressions. Include <inloop/eigen.hpp>, not this.
#pragma once

#include <cstdint>
#include <type_traits>

#include "layout.hpp"

namespace inloop::detail {

// A block derives from the DenseBase of its own type, but VectorBlock from that of Block.
template <class Derived>
std::true_type derives_from_dense(const Eigen::DenseBase<Derived>*);
std::false_type derives_from_dense(...);

template <class T>
inline constexpr bool is_eigen_dense = decltype(derives_from_dense(static_cast<const T*>(nullptr)))::value;

template <class T>
inline constexpr bool owns_its_elements = std::is_base_of_v<Eigen::PlainObjectBase<typename T::PlainObject>, T>;

/// An Eigen type whose elements lie in memory, at fixed strides.
template <class T, bool Output>
struct DenseInMemory : TensorRef {
  // A block or a map is a handle: being const does not make its elements so.
  static constexpr bool writable = (T::Flags & Eigen::LvalueBit) != 0 && !(std::is_const_v<T> && owns_its_elements<T>);

  explicit DenseInMemory(T& matrix) {
    describe(*this, matrix);
    if constexpr (Output && owns_its_elements<T> && T::SizeAtCompileTime == Eigen::Dynamic) {
      object = &matrix;
      resize = resize_matrix;
    }
  }

 private:
  static void describe(TensorRef& ref, const T& matrix) {
    point_at(ref, matrix.data());
    ref.vector = T::IsVectorAtCompileTime;
    ref.shape = {matrix.rows(), matrix.cols()};
    ref.strides[0] = matrix.rowStride();
    ref.strides[1] = matrix.colStride();
    settle_layout(ref);
  }

  static bool allows(std::int64_t length, int fixed, int most) {
    return (fixed == Eigen::Dynamic || length == fixed) && (most == Eigen::Dynamic || length <= most);
  }

  /// One long axis makes a column if the type allows, and else a row.
  static void resize_matrix(TensorRef& self, const Shape& result) {
    T& matrix = *static_cast<T*>(self.object);
    const auto take = [&](std::int64_t rows, std::int64_t columns) {
      if (!allows(rows, T::RowsAtCompileTime, T::MaxRowsAtCompileTime)) return false;
      if (!allows(columns, T::ColsAtCompileTime, T::MaxColsAtCompileTime)) return false;
      matrix.resize(rows, columns);
      describe(self, matrix);
      return true;
    };
    const Shape axes = squeezed(result, T::IsVectorAtCompileTime ? 1 : 2);
    const auto count = static_cast<std::int64_t>(axes.count());
    if (axes.size() == 2) take(axes[0], axes[1]);
    if (axes.size() < 2 && !take(count, 1)) take(1, count);
  }
};

template <class T, bool Output>
using DenseAdapter = std::conditional_t<
    (T::Flags & Eigen::DirectAccessBit) != 0, DenseInMemory<T, Output>,
    Evaluated<std::remove_const_t<T>, typename T::PlainObject, Output && (T::Flags & Eigen::LvalueBit) != 0>>;

template <class T, bool Output>
struct Adapter<T, Output, std::enable_if_t<is_eigen_dense<T>>> : DenseAdapter<T, Output> {
  explicit Adapter(T& matrix) : DenseAdapter<T, Output>(matrix) {}
};

}  // namespace inloop::detail
