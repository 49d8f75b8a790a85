// The primitives behind matmul() and contract().
#pragma once

#include "native/ir/graph.hpp"

namespace inloop::native {

/// Contracts the last `axes` axes of x, whose lengths are known, with a constant matrix that is not empty.
Tensor dense(const Tensor& x, std::size_t axes, const Tensor& matrix, bool depthwise = false);

/// The product of x's last axis with a constant matrix, if that has so many zeros that leaving them out is quicker.
std::optional<Tensor> sparse_product(const Tensor& x, const Tensor& matrix);

/// Floating matrices of one rank and one batch shape, none of which need be constant.
Tensor batched_product(const Tensor& a, const Tensor& b);

/// The row-major result of a product of these operands. If they are constant it is computed at once, so its rows are
/// padded now; otherwise a pass pads them.
Tensor allocate_product(const Tensors& operands, const Dims& shape, std::int64_t row_multiple);

}  // namespace inloop::native
