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

/// The elements of a small integer or bool tensor, if no step has to run to know them.
std::optional<Dims> known_dims(const Tensor& x);
/// The elements of an integer or bool tensor of known size. If they depend on data, later steps are bound in the call,
/// once they are known.
Dims dims_of(const Tensor& x);
/// The reverse. `shape` is known and holds all the values.
Tensor tensor_of(Graph& graph, const Dims& values, const Dims& shape, ElementType type = ElementType::int64);
inline Tensor tensor_of(Graph& graph, const Dim& value) { return tensor_of(graph, {value}, {}); }

}  // namespace inloop::native
