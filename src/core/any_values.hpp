// The elements of a tensor whose type is known only at run time.
#pragma once

#include <type_traits>
#include <vector>

#include "core/convert.hpp"
#include "core/element.hpp"

namespace inloop::detail {

inline TensorRef ref_of(const AnyTensor& tensor) {
  return {.data = tensor.data, .type = tensor.type, .shape = tensor.shape};
}

template <class T>
std::vector<T> values_as(const AnyTensor& tensor) {
  std::vector<T> values(tensor.shape.count());
  if (!values.empty()) copy_in(ref_of(tensor), values.data(), element_type_of<T>);
  return values;
}

template <class T>
T from_double(double value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return to_float16(value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return to_bfloat16(value);
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace inloop::detail
