// Moving the values of an Emitter's tensors. An axis may count from the end.
#pragma once

#include "formats/graph/emitter.hpp"

namespace inloop::formats::graph {

/// As int64.
Tensor shape_of(const Tensor& x);
/// What a list of lengths tells of a shape.
Dims dims_in(const Tensor& lengths);

/// One length may be -1, for what the others leave.
Tensor reshape(const Tensor& x, const Tensor& lengths);
Tensor reshape(const Tensor& x, const Dims& lengths);
Tensor unsqueeze(const Tensor& x, std::int64_t axis);
Tensor squeeze(const Tensor& x, std::int64_t axis);
Tensor transpose(const Tensor& x, const Dims& order);
Tensor move_axis(const Tensor& x, std::int64_t from, std::int64_t to);
Tensor expand(const Tensor& x, const Tensor& lengths);
Tensor zeros_like(const Tensor& x);

Tensor concat(const Tensors& parts, std::int64_t axis);
Tensor stack(Tensors parts, std::int64_t axis);
/// As in Python, but INT64_MAX and INT64_MIN stand for an end that is left out.
Tensor slice(const Tensor& x, std::int64_t axis, std::int64_t start, std::int64_t end, std::int64_t step = 1);
/// The same, between two integers that a call may compute.
Tensor slice(const Tensor& x, std::int64_t axis, const Tensor& start, const Tensor& end, std::int64_t step = 1);
inline Tensor reverse(const Tensor& x, std::int64_t axis) { return slice(x, axis, INT64_MAX, INT64_MIN, -1); }
/// A negative index counts from the end.
Tensor gather(const Tensor& x, const Tensor& indices, std::int64_t axis);
/// Without that axis.
Tensor at(const Tensor& x, std::int64_t axis, std::int64_t index);
/// As int64, with each negative one far out of range, and so an error.
Tensor refusing_negatives(const Tensor& indices);
/// 0, 1, ... as int64.
Tensor positions(const Tensor& count);
/// `widths` has each axis's before and after.
Tensor pad(const Tensor& x, const Dims& widths, const Tensor& value = {}, std::string_view mode = "constant");

}  // namespace inloop::formats::graph
