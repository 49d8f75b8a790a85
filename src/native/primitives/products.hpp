// The primitives behind matmul() and contract().
#pragma once

#include "native/ir/graph.hpp"

namespace inloop::native {

/// Contracts the last `axes` axes of x, whose lengths are known, with a constant matrix that is not empty.
Tensor dense(const Tensor& x, std::size_t axes, const Tensor& matrix, bool depthwise = false);

/// The product of x's last axis with a constant matrix, if that has so many zeros that leaving them out is quicker.
std::optional<Tensor> sparse_product(const Tensor& x, const Tensor& matrix);

/// The rows of a float32 matrix that the indices choose, plus an addend that broadcasts to them.
Tensor gathered_sum(const Tensor& matrix, const Tensor& indices, const Tensor& addend);

/// A narrower piece costs less in the product than in a sum of its own.
inline constexpr std::int64_t fewest_columns_of_a_piece = 4;
/// The product of x's last axis with a constant matrix, if some of x's columns repeat fewer rows, and it is quicker to
/// multiply those.
std::optional<Tensor> product_by_pieces(const Tensor& x, const Tensor& matrix);

/// x with each axis but the last, along which it repeats, cut to length 1.
Tensor without_repeated_rows(const Tensor& x);

/// Floating matrices of one rank and one batch shape, none of which need be constant.
Tensor batched_product(const Tensor& a, const Tensor& b);

/// The row-major result of a product of these operands. If they are constant it is computed at once, so its rows are
/// padded now; otherwise a pass pads them.
Tensor allocate_product(const Tensors& operands, const Dims& shape, std::int64_t row_multiple);

}  // namespace inloop::native
