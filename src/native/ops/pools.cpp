// Pooling.
#include <algorithm>
#include <cmath>

#include "native/lower/node_reader.hpp"
#include "native/ops/window.hpp"

namespace inloop::native {
namespace {

Window fitted_window(NodeReader& node) {
  const std::vector<std::int64_t> kernel = node.integers("kernel_shape");
  Window window(node, Dims(kernel.begin(), kernel.end()));
  window.fit(channels_last(node.floating()), node.flag("ceil_mode"));
  return window;
}

/// Reduces each window of a padded tensor, one axis at a time, so that the windows are never copied.
Tensor pool(const Window& window, const Tensor& padded, Reduction kind) {
  Tensor result = window.over(padded);
  const std::size_t first_tap = window.kernel.size() + 1;
  for (std::size_t axis = 0; axis < window.kernel.size(); ++axis) {
    result = index_axis(reduce(result, {first_tap}, kind), first_tap);
  }
  return result;
}

/// The position of each window's first maximum within the whole tensor.
Tensor max_positions(NodeReader& node, const Window& window, const Tensor& x) {
  const std::size_t rank = window.kernel.size();
  const auto by_window = [&](const Tensor& values, double fill) {
    const Tensor windows = move_axis(window.over(window.padded(values, fill)), 2 * rank + 1, rank + 1);
    return reshape(windows, concatenated(part(windows.shape, 0, rank + 2), {product(window.kernel)}));
  };
  Axes order = first_axes(x.rank());
  if (node.flag("storage_order")) std::reverse(order.begin() + 2, order.end());
  const Tensor numbers = transpose(reshape(iota(node.graph(), x.size()), transpose(node[0], order).shape), order);
  const Tensor best = insert_axis(arg_extreme(by_window(x, -INFINITY), true, false), rank + 2);
  return channels_first(index_axis(take_along(by_window(channels_last(numbers), -1), best, rank + 2), rank + 2));
}

Results max_pool(NodeReader& node) {
  node.ignore({"storage_order"});
  const Window window = fitted_window(node);
  const Tensor x = channels_last(node[0]);
  const Tensor result = channels_first(pool(window, window.padded(x, -INFINITY), Reduction::max));
  return Tensors{result, node.wants(1) ? max_positions(node, window, x) : Tensor{}};
}

Results average_pool(NodeReader& node) {
  Window window = fitted_window(node);
  // What a last window reaches beyond the pads is not counted, as in PyTorch. With dilations there is no library to
  // follow, the specification is silent, and its node tests have had it both ways.
  if (window.overhangs && node.flag("count_include_pad") && product(window.dilations) != 1) {
    fail("ceil_mode with count_include_pad and dilations is ambiguous");
  }
  const Tensor x = channels_last(node[0]);
  const Tensor sums = pool(window, window.padded(x, 0), Reduction::sum);
  Dims counted = x.shape;
  counted.front() = counted.back() = 1;
  for (std::size_t axis = 0; node.flag("count_include_pad") && axis < window.kernel.size(); ++axis) {
    counted[axis + 1] =
        counted[axis + 1] + std::exchange(window.before[axis], 0) + std::exchange(window.after[axis], 0);
  }
  return channels_first(sums /
                        pool(window, window.padded(broadcast_to(scalar_like(x, 1), counted), 0), Reduction::sum));
}

template <class Sum>
Tensor lp_norm(NodeReader& node, const Tensor& x, const Sum& sum) {
  const auto p = static_cast<double>(node.integer("p", 2));
  if (p == 2) return apply(Op::sqrt, sum(x * x));
  return apply(Op::pow, sum(apply(Op::pow, apply(Op::abs, x), p)), 1 / p);
}

Results lp_pool(NodeReader& node) {
  const Window window = fitted_window(node);
  return channels_first(lp_norm(node, channels_last(node[0]),
                                [&](const Tensor& x) { return pool(window, window.padded(x, 0), Reduction::sum); }));
}

Axes positions_of(NodeReader& node) {
  node.floating();
  Axes axes = first_axes(node.with_axes(0, 3).rank());
  axes.erase(axes.begin(), axes.begin() + 2);
  return axes;
}

Results global_lp_pool(NodeReader& node) {
  return lp_norm(node, node[0], [&](const Tensor& x) { return reduce(x, positions_of(node), Reduction::sum); });
}

const Operators operators = {
    {"AveragePool", average_pool},
    {"GlobalAveragePool", [](NodeReader& node) -> Results { return mean(node[0], positions_of(node)); }},
    {"GlobalLpPool", global_lp_pool},
    {"GlobalMaxPool", [](NodeReader& node) -> Results { return reduce(node[0], positions_of(node), Reduction::max); }},
    {"LpPool", lp_pool},
    {"MaxPool", max_pool},
};

}  // namespace
}  // namespace inloop::native
