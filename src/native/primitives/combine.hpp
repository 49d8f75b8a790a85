// Combining two elements in plain loops.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "native/kernels/kernels.hpp"

namespace inloop::native {

template <class T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

/// Integers wrap around, and NaN passes through.
template <class T>
T combine(Reduction kind, T a, T b) {
  if (kind == Reduction::min) return b < a || is_nan(b) ? b : a;
  if (kind == Reduction::max) return b > a || is_nan(b) ? b : a;
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const Wide result = kind == Reduction::sum ? static_cast<Wide>(a) + static_cast<Wide>(b)
                                             : static_cast<Wide>(a) * static_cast<Wide>(b);
  return static_cast<T>(result);
}

/// The result of combining nothing.
template <class T>
T identity(Reduction kind) {
  using Limits = std::numeric_limits<T>;
  if (kind == Reduction::sum || kind == Reduction::product) return static_cast<T>(kind == Reduction::product);
  if constexpr (Limits::has_infinity) return kind == Reduction::min ? Limits::infinity() : -Limits::infinity();
  return kind == Reduction::min ? Limits::max() : Limits::min();
}

inline const char* name_of(Reduction kind) {
  constexpr const char* names[] = {"sum", "min", "max", "product"};
  return names[static_cast<int>(kind)];
}

}  // namespace inloop::native
