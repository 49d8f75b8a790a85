// Eigen's Tensor, TensorFixedSize and TensorMap, with their slices and expressions. Include <inloop/eigen.hpp>, not
// this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "layout.hpp"

namespace inloop::detail {

template <class T>
inline constexpr bool is_eigen_tensor =
    std::is_base_of_v<Eigen::TensorBase<std::remove_const_t<T>, Eigen::ReadOnlyAccessors>, T>;

/// Which tensors lie in memory. Only a Tensor can be resized, and only a TensorMap is a handle.
template <class T>
struct TensorKind {
  static constexpr bool in_memory = false;
};
template <bool Resizable, bool Handle, bool ReadOnly = false>
struct InMemory {
  static constexpr bool in_memory = true, resizable = Resizable, handle = Handle, read_only = ReadOnly;
};
template <class Scalar, int Rank, int Options, class Index>
struct TensorKind<Eigen::Tensor<Scalar, Rank, Options, Index>> : InMemory<true, false, std::is_const_v<Scalar>> {};
template <class Scalar, class Sizes, int Options, class Index>
struct TensorKind<Eigen::TensorFixedSize<Scalar, Sizes, Options, Index>>
    : InMemory<false, false, std::is_const_v<Scalar>> {};
template <class Plain, int Options, template <class> class Pointer>
struct TensorKind<Eigen::TensorMap<Plain, Options, Pointer>>
    : InMemory<false, true, std::is_const_v<Plain> || std::is_const_v<typename Plain::Scalar>> {};

/// `shape` has at most `Rank` axes, and gains leading ones.
template <class Index, int Rank>
Eigen::array<Index, Rank> eigen_dimensions(const Shape& shape) {
  Eigen::array<Index, Rank> dimensions;
  if constexpr (Rank > 0) {
    const std::size_t added = Rank - shape.size();
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      dimensions[axis] = axis < added ? 1 : static_cast<Index>(shape[axis - added]);
    }
  }
  return dimensions;
}

template <class T, bool Output>
struct TensorInMemory : TensorRef {
  using Kind = TensorKind<std::remove_const_t<T>>;
  static constexpr bool writable = !Kind::read_only && (Kind::handle || !std::is_const_v<T>);

  explicit TensorInMemory(T& tensor) {
    describe(*this, tensor);
    if constexpr (Output && Kind::resizable && rank > 0) {
      object = &tensor;
      resize = [](TensorRef& self, const Shape& result) {
        const Shape axes = squeezed(result, rank);
        if (axes.size() > rank) return;
        T& target = *static_cast<T*>(self.object);
        target.resize(eigen_dimensions<typename T::Index, rank>(axes));
        describe(self, target);
      };
    }
  }

 private:
  static constexpr std::size_t rank = T::NumIndices;

  static void describe(TensorRef& ref, const T& tensor) {
    point_at(ref, tensor.data());
    ref.shape.clear();
    if constexpr (rank > 0) {
      for (std::size_t axis = 0; axis < rank; ++axis) ref.shape.push_back(tensor.dimension(axis));
    }
    if constexpr (rank > 1 && static_cast<int>(T::Layout) == static_cast<int>(Eigen::ColMajor)) {
      std::int64_t stride = 1;
      for (std::size_t axis = 0; axis < rank; stride *= ref.shape[axis++]) ref.strides[axis] = stride;
      settle_layout(ref);
    }
  }
};

template <class T, bool Output, class Bare = std::remove_const_t<T>, class Traits = Eigen::internal::traits<Bare>>
using TensorAdapter =
    std::conditional_t<TensorKind<Bare>::in_memory, TensorInMemory<T, Output>,
                       Evaluated<Bare,
                                 Eigen::Tensor<std::remove_const_t<typename Traits::Scalar>, Traits::NumDimensions,
                                               static_cast<int>(Traits::Layout), typename Traits::Index>,
                                 Output>>;

template <class T, bool Output>
struct Adapter<T, Output, std::enable_if_t<is_eigen_tensor<T>>> : TensorAdapter<T, Output> {
  explicit Adapter(T& tensor) : TensorAdapter<T, Output>(tensor) {}
};

}  // namespace inloop::detail
