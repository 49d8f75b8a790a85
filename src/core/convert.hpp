// Copies between a caller's tensors and row-major memory.
#pragma once

#include "inloop/tensor_ref.hpp"

namespace inloop {

/// Whether values may be converted: not from floating to integer, and not to or from strings.
bool convertible(ElementType from, ElementType to);

/// Copies all of `from` to row-major elements of `type`. Throws if an integer is out of that type's range.
void copy_in(const TensorRef& from, void* to, ElementType type);

/// The reverse: fills all of `to`.
void copy_out(const void* from, ElementType type, const TensorRef& to);

}  // namespace inloop
