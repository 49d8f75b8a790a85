// Other ways to see a tensor. None adds a step.
#pragma once

#include <optional>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// 0, 1, ..., count - 1.
Axes first_axes(std::size_t count);
Axes inverse(const Axes& permutation);
/// An axis that may count from the end, checked.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);
/// `dims[first:last]`
Dims part(const Dims& dims, std::size_t first, std::size_t last = SIZE_MAX);
Dims concatenated(Dims a, const Dims& b);

/// Axis i of the result is axis `permutation[i]` of x.
Tensor transpose(const Tensor& x, const Axes& permutation);
Tensor move_axis(const Tensor& x, std::size_t from, std::size_t to);
inline Tensor swap_last_two(const Tensor& x) { return move_axis(x, x.rank() - 1, x.rank() - 2); }
/// The caller has made sure that the range lies within the axis.
Tensor slice(Tensor x, std::size_t axis, const Dim& start, const Dim& length, const Dim& step = 1);
/// Requires that the sizes add up to the axis's length.
Tensors split_into(const Tensor& x, std::size_t axis, const Dims& sizes);
/// A new axis, along which x repeats.
Tensor insert_axis(Tensor x, std::size_t axis, const Dim& length = 1);
/// One index of an axis, without that axis.
Tensor index_axis(Tensor x, std::size_t axis, const Dim& index = 0);
/// Requires that x broadcasts to `shape`, as in NumPy.
Tensor broadcast_to(const Tensor& x, const Dims& shape);
/// Requires that the two broadcast together.
Dims broadcast_shape(Graph& graph, const Dims& a, const Dims& b);
/// x with each axis along which it repeats cut to length 1.
Tensor without_repeats(Tensor x);
/// Requires that x has this shape, and returns it under those lengths.
Tensor with_shape(Tensor x, const Dims& shape);
/// The same elements in another shape of the same size, if no copy is needed.
std::optional<Tensor> view_as(const Tensor& x, const Dims& shape);

bool is_contiguous(const Tensor& x);
/// Whether x is all of its buffer, in order.
bool is_whole(const Tensor& x);
/// Whether neighbours along the last axis are neighbours in memory.
bool has_contiguous_rows(const Tensor& x);
/// The axes from the outermost in memory, as the operand that says most has them. The operands have one rank.
Axes memory_order(const Tensors& operands);

}  // namespace inloop::native
