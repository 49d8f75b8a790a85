// From an element type known at run time to a C++ type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/text.hpp"
#include "inloop/tensor.hpp"

namespace inloop {

inline bool is_half(ElementType type) { return type == ElementType::float16 || type == ElementType::bfloat16; }

inline bool is_floating(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64 || is_half(type);
}

/// False for the types of ONNX that ElementType does not name: the complex, the 8-bit floating and the 4-bit ones.
inline bool is_listed(ElementType type) {
  return (type > ElementType::undefined && type <= ElementType::uint64) || type == ElementType::bfloat16;
}

/// Returns `use(T{})` for the C++ type T of any element type but string.
template <class Use>
auto with_numeric_type(ElementType type, const Use& use) {
  switch (type) {
    case ElementType::float32:
      return use(float{});
    case ElementType::float64:
      return use(double{});
    case ElementType::float16:
      return use(Float16{});
    case ElementType::bfloat16:
      return use(BFloat16{});
    case ElementType::boolean:
      return use(bool{});
    case ElementType::int8:
      return use(std::int8_t{});
    case ElementType::int16:
      return use(std::int16_t{});
    case ElementType::int32:
      return use(std::int32_t{});
    case ElementType::int64:
      return use(std::int64_t{});
    case ElementType::uint8:
      return use(std::uint8_t{});
    case ElementType::uint16:
      return use(std::uint16_t{});
    case ElementType::uint32:
      return use(std::uint32_t{});
    case ElementType::uint64:
      return use(std::uint64_t{});
    default:
      fail("elements of type ", type, " are not supported here");
  }
}

double to_double(Float16 value);
double to_double(BFloat16 value);
/// Both round to the nearest, and ties to even.
Float16 to_float16(double value);
BFloat16 to_bfloat16(double value);

}  // namespace inloop
