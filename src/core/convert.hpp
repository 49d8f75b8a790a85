// Copies between a caller's tensors and row-major memory.
#pragma once

#include "inloop/tensor_ref.hpp"

namespace inloop {

/// Whether values may be converted: not from floating to integer, and not to or from strings.
bool convertible(ElementType from, ElementType to);

/// Steps are in bytes. Neither side need be aligned.
using CopyRow = void (*)(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                         std::int64_t count);

/// Throws unless the types are convertible.
CopyRow row_copier(ElementType from, ElementType to);

/// Copies all of `from` to row-major elements of `type`. Throws if an integer is out of that type's range.
void copy_in(const TensorRef& from, void* to, ElementType type);

/// The reverse: fills all of `to`.
void copy_out(const void* from, ElementType type, const TensorRef& to);

}  // namespace inloop
