// The contents of tensors that are known at load, or that follow from shapes.
#pragma once

#include <optional>
#include <vector>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// The positions in its buffer of a view's elements, in row-major order. The layout must be known.
std::vector<std::int64_t> element_offsets(const Tensor& x);

/// The elements of a constant.
std::vector<double> constant_values(const Tensor& x);
/// The value of a constant whose elements are all one and the same in memory.
std::optional<double> uniform_value(const Tensor& x);
/// The one row of x, if it is a constant that repeats along every axis but the last.
std::optional<Tensor> constant_row(const Tensor& x);

/// Whether x is the constant list of integers 0, 1, 2 and so on, as most classifiers' labels are.
bool counts_from_zero(const Tensor& x);

/// Multiplying by one rounds nothing.
bool is_power_of_two(double value);
/// An extreme factor could overflow or flush a value that it is folded into, where it would not the result.
bool is_moderate(double factor);

/// The elements of a small integer or bool tensor, if no step has to run to know them.
std::optional<Dims> known_dims(const Tensor& x);

}  // namespace inloop::native
