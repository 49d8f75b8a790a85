// Copies between a caller's tensors and row-major memory.
#pragma once

#include <cstring>

#include "inloop/tensor_ref.hpp"

namespace inloop {

/// Whether values may be converted: not from floating to integer, and not to or from strings.
bool convertible(ElementType from, ElementType to);

/// Whether float32 holds every value of a type of numbers.
inline bool fits_float32(ElementType type) { return type == ElementType::float32 || element_size(type) <= 2; }

/// Steps are in bytes. Neither side need be aligned.
using CopyRow = void (*)(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                         std::int64_t count);

/// Throws unless the types are convertible.
CopyRow row_copier(ElementType from, ElementType to);

/// Copies all of `from` to row-major elements of `type`. Throws if an integer is out of that type's range.
void copy_in(const TensorRef& from, void* to, ElementType type);

/// The reverse: fills all of `to`.
void copy_out(const void* from, ElementType type, const TensorRef& to);

/// Whether the tensor's bytes are those of row-major elements of `type`. A caller's bool may be any byte.
inline bool is_plain(const TensorRef& tensor, ElementType type) {
  return tensor.type == type && !tensor.strided && type != ElementType::string && type != ElementType::boolean;
}

/// memmove, but scalars are common enough to be spared the call, and an empty tensor may have no address.
inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes == 4) {
    std::memmove(to, from, 4);
  } else if (bytes == 8) {
    std::memmove(to, from, 8);
  } else if (bytes != 0) {
    std::memmove(to, from, bytes);
  }
}

}  // namespace inloop
