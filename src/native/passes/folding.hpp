// The rules for making an elementwise operation part of a layer. Each leaves the layer as it was if it returns false.
#pragma once

#include "native/passes/rounding.hpp"
#include "native/primitives/layer.hpp"

namespace inloop::native {

/// An operation on the result of the step's layer, which is the first operand. `other` has the result's shape, or is
/// omitted for a unary operation.
bool fold_after(Step& step, Op op, const Tensor& other, Rounding allowed);

/// An addition, subtraction, product or division of the layer's input by a constant row, which regroups the arithmetic.
/// The nearest such operation comes first, and all come before any fold_after().
bool fold_before(Layer& layer, Op op, const Tensor& row);

}  // namespace inloop::native
