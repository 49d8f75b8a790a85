// From an element type known at run time to a C++ type.
#include "core/element.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace inloop {
namespace {

/// The bits of the nearest 16-bit floating value that has `fraction` bits after the point.
std::uint16_t round_to_16_bits(double value, int fraction) {
  const int bias = (1 << (14 - fraction)) - 1;
  const int infinity = (2 * bias + 1) << fraction;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return static_cast<std::uint16_t>(sign | infinity | (1 << (fraction - 1)));
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias) return static_cast<std::uint16_t>(sign | infinity);
  // A significand that rounds up to 2 carries into the exponent, as does the implicit leading 1.
  const auto significand = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction - exponent)));
  return static_cast<std::uint16_t>(sign | (((exponent + bias - 1) << fraction) + significand));
}

}  // namespace

double to_double(Float16 value) {
  const int exponent = (value.bits >> 10) & 31;
  const int fraction = value.bits & 1023;
  double magnitude = exponent ? std::ldexp(1024 + fraction, exponent - 25) : std::ldexp(fraction, -24);
  if (exponent == 31) magnitude = fraction ? std::numeric_limits<double>::quiet_NaN() : HUGE_VAL;
  return (value.bits & 0x8000) ? -magnitude : magnitude;
}

double to_double(BFloat16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16U); }
Float16 to_float16(double value) { return {round_to_16_bits(value, 10)}; }
BFloat16 to_bfloat16(double value) { return {round_to_16_bits(value, 7)}; }

std::string to_string(ElementType type) {
  constexpr std::array names = {"undefined", "float32", "uint8",     "int8",       "uint16",  "int16",
                                "int32",     "int64",   "string",    "bool",       "float16", "float64",
                                "uint32",    "uint64",  "complex64", "complex128", "bfloat16"};
  const auto number = static_cast<std::size_t>(type);
  return number < names.size() ? names[number] : text("ONNX type ", number);
}

std::size_t element_size(ElementType type) {
  if (type == ElementType::string) return sizeof(std::string);
  return with_numeric_type(type, [](auto element) { return sizeof(element); });
}

void detail::throw_rank_too_high() { fail("a tensor may have at most ", Shape::max_rank, " axes"); }

}  // namespace inloop
