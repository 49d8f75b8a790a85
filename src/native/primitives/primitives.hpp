// The functions that operators are written in. Each adds steps to the graph of its arguments, or only makes a view.
#pragma once

#include <functional>
#include <utility>

#include "native/ir/graph.hpp"
#include "native/ir/values.hpp"
#include "native/ir/views.hpp"
#include "native/kernels/kernels.hpp"

namespace inloop::native {

// Elementwise. Operands broadcast, and have one type.

Tensor apply(Op op, Tensors operands);
inline Tensor apply(Op op, const Tensor& x) { return apply(op, Tensors{x}); }
Tensor cast(const Tensor& x, ElementType type);

/// A scalar of x's type.
inline Tensor scalar_like(const Tensor& x, double value) { return x.graph().scalar(x.type(), value); }

/// An operand that may be written as a number, which takes the other's type.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}  // NOLINT(google-explicit-constructor)
  Operand(double number) : number_(number) {}             // NOLINT(google-explicit-constructor)
  Tensor beside(const Operand& other) const { return tensor_ ? tensor_ : scalar_like(other.tensor_, number_); }

 private:
  Tensor tensor_;
  double number_ = 0;
};

inline Tensor apply(Op op, const Operand& a, const Operand& b) { return apply(op, Tensors{a.beside(b), b.beside(a)}); }
inline Tensor operator+(const Operand& a, const Operand& b) { return apply(Op::add, a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return apply(Op::sub, a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return apply(Op::mul, a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return apply(Op::div, a, b); }
inline Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  return apply(Op::where, Tensors{condition, a.beside(b), b.beside(a)});
}
inline Tensor logical_not(const Tensor& x) { return apply(Op::bit_xor, x, 1); }
inline Tensor clip(const Tensor& x, const Operand& low, const Operand& high) {
  return apply(Op::min, apply(Op::max, x, low), high);
}

// Lengths.

/// The elements of an integer or bool tensor of known size. If they depend on data, later steps are bound in the call,
/// once they are known.
Dims dims_of(const Tensor& x);
/// The reverse. `shape` is known and holds all the values.
Tensor tensor_of(Graph& graph, const Dims& values, const Dims& shape, ElementType type = ElementType::int64);
inline Tensor tensor_of(Graph& graph, const Dim& value) { return tensor_of(graph, {value}, {}); }

// Moving values.

/// x itself if it is row-major, or else a copy that is.
Tensor contiguous(const Tensor& x);
/// x itself if its last axis is contiguous, or else a copy where it is.
Tensor with_contiguous_rows(const Tensor& x);
/// A step, not yet in the graph, that copies a view to a row-major one of its shape.
Step copy_step(const Tensor& from, const Tensor& to);
/// Requires that the sizes agree.
Tensor reshape(const Tensor& x, const Dims& shape);
Tensor concat(Tensors pieces, std::size_t axis);
/// A row-major or `order`ed tensor of `shape`, filled with the scalar `fill`, in which x lies from `starts` on. The
/// caller has made sure that it fits.
Tensor embed(const Tensor& x, const Dims& shape, const Dims& starts, const Tensor& fill, const Axes& order = {});
/// x without what the negative ones of these pads cut off.
Tensor crop(Tensor x, const Dims& before, const Dims& after);
/// Negative pads cut.
Tensor pad(Tensor x, const Dims& before, const Dims& after, const Tensor& fill);
/// A row-major copy of `data`, in which `updates` replace the view that `within` makes of that copy.
Tensor overwrite(const Tensor& data, const Tensor& updates, const std::function<Tensor(const Tensor&)>& within);
/// `then` if the condition holds in the call, else `otherwise`. Only the one that is chosen need have been computed.
Tensor choose(const Dim& condition, const Tensor& then, const Tensor& otherwise);
/// Hands x to the caller as an output of the model.
/// With `squeezes`, it loses the axes that have the length 1 in that call.
void publish(const Tensor& x, std::size_t output, bool squeezes);

// Indexing. Indices may count from the end; one out of range is an error.

enum class Update : std::uint8_t { replace, add, mul, min, max };

/// As ONNX's Gather.
Tensor gather(const Tensor& data, const Tensor& indices, std::size_t axis);
/// result[i, j] = data[indices[i, j], j] for axis 0. `data` has the shape of `indices` but for that axis.
Tensor take_along(const Tensor& data, const Tensor& indices, std::size_t axis);
/// A copy of data with result[indices[i, j], j] updated by updates[i, j], for axis 0, in order.
Tensor put_along(const Tensor& data, const Tensor& indices, const Tensor& updates, std::size_t axis, Update update);

// Along the last axis.

Tensor softmax(const Tensor& x, bool logarithm = false);
/// (x - mean) / sqrt(variance + epsilon); unless `centre`, the mean is taken as 0.
Tensor normalize(const Tensor& x, double epsilon, bool centre = true);
/// The position of the first or last extreme, without that axis.
Tensor arg_extreme(const Tensor& x, bool largest, bool last);
/// The positions of the k extremes, in order.
Tensor top_k(const Tensor& x, const Dim& k, bool largest);
/// Running sums, or else products.
Tensor cumulate(const Tensor& x, Reduction kind, bool exclusive, bool reverse);
/// The indices of the elements that are not zero, as int64[rank, count].
Tensor non_zero(const Tensor& x);
/// For each element, the position of the last key that equals it, or else the number of keys. `keys` is a constant list
/// of x's type, with no NaN.
Tensor positions_among(const Tensor& x, const Tensor& keys);
/// 0, 1, ..., count - 1, as int64.
Tensor iota(Graph& graph, const Dim& count);

// Reductions. `axes` is sorted, and they are kept with length 1.

Tensor reduce(const Tensor& x, const Axes& axes, Reduction kind);
/// The mean of nothing is 0.
Tensor mean(const Tensor& x, const Axes& axes);

// Products.

/// As NumPy's matmul.
Tensor matmul(const Tensor& a, const Tensor& b);
/// Contracts the last `axes` axes of x, in row-major order, with the first axis of the matrix w.
Tensor contract(const Tensor& x, std::size_t axes, const Tensor& w);
/// result[..., c] = the sum over the `axes` axes before the last of x[..., taps, c] * w[taps, c], for a constant w.
Tensor contract_depthwise(const Tensor& x, std::size_t axes, const Tensor& w);

}  // namespace inloop::native
