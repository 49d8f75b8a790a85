// Lets Eigen's tensors, matrices and arrays be inputs and outputs, in either layout. For Eigen 3.4 and 5.
#pragma once

#if __has_include(<unsupported/Eigen/CXX11/Tensor>)
#include <unsupported/Eigen/CXX11/Tensor>
#else
#include <eigen3/unsupported/Eigen/CXX11/Tensor>
#endif

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "eigen/dense.hpp"
#include "eigen/tensor.hpp"
#include "model.hpp"

namespace inloop {

namespace detail {

template <>
struct ElementTypeOf<Eigen::half> : std::integral_constant<ElementType, ElementType::float16> {};
template <>
struct ElementTypeOf<Eigen::bfloat16> : std::integral_constant<ElementType, ElementType::bfloat16> {};

template <class T, int Rank>
using RowMajorTensor =
    std::conditional_t<std::is_const_v<T>, const Eigen::Tensor<std::remove_const_t<T>, Rank, Eigen::RowMajor>,
                       Eigen::Tensor<T, Rank, Eigen::RowMajor>>;

}  // namespace detail

/// A context's buffer as an Eigen tensor, with no copy: `as_eigen<2>(context.input<float>("x", {n, 4}))`.
template <int Rank, class T>
Eigen::TensorMap<detail::RowMajorTensor<T, Rank>> as_eigen(const TensorView<T>& view) {
  if (view.shape().size() != std::size_t{Rank}) {
    throw Error("a tensor of shape " + to_string(view.shape()) + " cannot be seen with rank " + std::to_string(Rank));
  }
  return {view.data(), detail::eigen_dimensions<Eigen::Index, Rank>(view.shape())};
}

}  // namespace inloop
