// Arithmetic on an Emitter's tensors, with NumPy's broadcasting. Known integers are computed at once.
#pragma once

#include "formats/graph/emitter.hpp"

namespace inloop::formats::graph {

/// One of ONNX's elementwise operators, whose result has the type of its operands.
Tensor unary(std::string_view op, const Tensor& x, const Attributes& attributes = {});
/// The same, or a comparison, which gives bools.
Tensor binary(std::string_view op, const Tensor& a, const Tensor& b);
Tensor cast(const Tensor& x, ElementType type);
Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no);
Tensor is_nan(const Tensor& x);
/// A scalar of the same type.
Tensor like(const Tensor& x, double value);

inline Tensor operator+(const Tensor& a, const Tensor& b) { return binary("Add", a, b); }
inline Tensor operator-(const Tensor& a, const Tensor& b) { return binary("Sub", a, b); }
inline Tensor operator*(const Tensor& a, const Tensor& b) { return binary("Mul", a, b); }
inline Tensor operator/(const Tensor& a, const Tensor& b) { return binary("Div", a, b); }
inline Tensor clip(const Tensor& x, double lower, double upper) {
  return binary("Min", binary("Max", x, like(x, lower)), like(x, upper));
}

Dims broadcast(const Dims& a, const Dims& b);
/// Both have at least two axes.
Tensor matmul(const Tensor& a, const Tensor& b);
/// `op` is "Sum", "Mean", "Prod", "Max" or "Min". With no axes, nothing is reduced.
Tensor reduce(std::string_view op, const Tensor& x, Dims axes, bool keeps_axes);
/// Of bools.
Tensor any(const Tensor& x, Dims axes, bool keeps_axes);

/// The approximate one has a tanh in place of erf.
Tensor gelu(const Tensor& x, bool is_approximate);

}  // namespace inloop::formats::graph
