// Reductions, searches and running totals.
#include <algorithm>
#include <cmath>

#include "core/element.hpp"
#include "native/lower/node_reader.hpp"
#include "native/ops/axes.hpp"

namespace inloop::native {
namespace {

using Reducer = Tensor (*)(const Tensor&, const Axes&);

/// For axes that are known only in the call: each axis is split into a kept and a reduced one, of which one has
/// length 1.
Tensor reduce_any_axes(const Tensor& x, const AxisList& axes, Reducer reducer) {
  Tensor doubled = {x.buffer, {}, concatenated(x.strides, x.strides), x.offset};
  Axes second_half;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) doubled.shape.push_back(select(axes.has(axis), 1, x.shape[axis]));
  const Dims kept = doubled.shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    second_half.push_back(doubled.rank());
    doubled.shape.push_back(select(axes.has(axis), x.shape[axis], 1));
  }
  return reshape(reducer(doubled, second_half), kept);
}

/// The axes have been an input since opset `Since`.
template <Reducer Function, std::int64_t Since = 18>
Results reduction(NodeReader& node) {
  const Tensor& x = node[0];
  Dims given = node.list("axes", 1, Since).value_or(Dims());
  const bool none_means_all = !node.flag("noop_with_empty_axes") && given.empty();
  while (none_means_all && given.size() < x.rank()) given.emplace_back(std::ssize(given));
  const AxisList axes(node.graph(), given, x.rank(), true);
  const std::optional<Axes> known = axes.known();
  const Tensor result = known ? Function(x, *known) : reduce_any_axes(x, axes, Function);
  if (node.flag("keepdims", true)) return result;
  return Tensor{result.buffer, axes.removed_from(result.shape), axes.removed_from(result.strides), result.offset};
}

template <Reduction Kind>
Tensor plain(const Tensor& x, const Axes& axes) {
  return reduce(x, axes, Kind);
}

/// Integers go through float64.
Tensor real_function(Op op, const Tensor& x) {
  return cast(apply(op, is_floating(x.type()) ? x : cast(x, ElementType::float64)), x.type());
}

Tensor sum_square(const Tensor& x, const Axes& axes) { return reduce(x * x, axes, Reduction::sum); }
Tensor l1(const Tensor& x, const Axes& axes) { return reduce(apply(Op::abs, x), axes, Reduction::sum); }
Tensor l2(const Tensor& x, const Axes& axes) { return real_function(Op::sqrt, sum_square(x, axes)); }
Tensor log_sum(const Tensor& x, const Axes& axes) { return real_function(Op::log, reduce(x, axes, Reduction::sum)); }

Tensor log_sum_exp(const Tensor& x, const Axes& axes) {
  const Tensor largest = reduce(x, axes, Reduction::max);
  const Tensor shift = where(apply(Op::less, apply(Op::abs, largest), INFINITY), largest, 0);
  return apply(Op::log, reduce(apply(Op::exp, x - shift), axes, Reduction::sum)) + shift;
}

template <bool Largest>
Results arg_node(NodeReader& node) {
  const Tensor& x = node[0];
  const std::size_t axis = node.axis(x.rank(), 0);
  const Tensor result = arg_extreme(move_axis(x, axis, x.rank() - 1), Largest, node.flag("select_last_index"));
  return node.flag("keepdims", true) ? insert_axis(result, axis) : result;
}

Results top_k_node(NodeReader& node) {
  node.ignore({"sorted"});  // Sorted is one of the orders that "not sorted" allows.
  const std::size_t last = node.with_axes(0, 1).rank() - 1;
  const std::size_t axis = node.axis(last + 1, -1);
  const Tensor x = move_axis(node[0], axis, last);
  const Tensor positions =
      top_k(x, node.opset() >= 10 ? dims_of(reshape(node[1], {}))[0] : node.integer("k"), node.flag("largest", true));
  return Tensors{move_axis(take_along(x, positions, last), last, axis), move_axis(positions, last, axis)};
}

template <Reduction Kind>
Results running(NodeReader& node) {
  const Tensor& x = node[0];
  const AxisList axis(node.graph(), dims_of(reshape(node[1], {})), x.rank());
  const auto along = [&](const Tensor& values, std::size_t which) {
    const std::size_t last = values.rank() - 1;
    return move_axis(cumulate(move_axis(values, which, last), Kind, node.flag("exclusive"), node.flag("reverse")), last,
                     which);
  };
  if (const std::optional<Axes> known = axis.known()) return along(x, known->front());
  Dims shape = {1, 1, 1};
  Dim passed = 0;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    const Dim position = 2 * passed + axis.has(i);
    for (std::int64_t j = 0; j < 3; ++j) shape[j] = shape[j] * select(equal(position, j), x.shape[i], 1);
    passed = passed + axis.has(i);
  }
  return reshape(along(reshape(x, shape), 1), x.shape);
}

const Operators operators = {
    {"ArgMax", arg_node<true>},
    {"ArgMin", arg_node<false>},
    {"CumProd", running<Reduction::product>},
    {"CumSum", running<Reduction::sum>},
    {"ReduceL1", reduction<l1>},
    {"ReduceL2", reduction<l2>},
    {"ReduceLogSum", reduction<log_sum>},
    {"ReduceLogSumExp", reduction<log_sum_exp>},
    {"ReduceMax", reduction<plain<Reduction::max>>},
    {"ReduceMean", reduction<mean>},
    {"ReduceMin", reduction<plain<Reduction::min>>},
    {"ReduceProd", reduction<plain<Reduction::product>>},
    {"ReduceSum", reduction<plain<Reduction::sum>, 13>},
    {"ReduceSumSquare", reduction<sum_square>},
    {"TopK", top_k_node},
};

}  // namespace
}  // namespace inloop::native
