// The sliding window of convolutions and pools.
#include "native/ops/window.hpp"

#include "native/limits.hpp"

namespace inloop::native {

Window::Window(NodeReader& node, Dims kernel_shape)
    : auto_pad(node.string("auto_pad", "NOTSET")), kernel(std::move(kernel_shape)) {
  const std::size_t rank = kernel.size();
  const auto list = [&](const char* name, std::size_t count, std::int64_t least) {
    std::vector<std::int64_t> values = node.integers(name);
    if (values.empty()) values.assign(count, least);
    for (const std::int64_t value : values) {
      if (values.size() != count || value < least || value > limits::elements) {
        fail("the attribute ", quote(name), " is not valid");
      }
    }
    return Dims(values.begin(), values.end());
  };
  if (rank == 0 || rank + 2 != node[0].rank()) {
    throw ShapeError(text("a window of ", rank, " axes does not suit ", node[0]));
  }
  for (const Dim& length : kernel) node.graph().require(less(0, length), "the window [{}] is empty", {kernel});
  node.graph().require(at_most(product(kernel), limits::taps), "the window [{}] is too large", {kernel});
  strides = list("strides", rank, 1);
  dilations = list("dilations", rank, 1);
  Dims pads = list("pads", 2 * rank, 0);
  if (auto_pad.empty()) auto_pad = "NOTSET";
  if (auto_pad != "NOTSET" && auto_pad != "VALID" && auto_pad != "SAME_UPPER" && auto_pad != "SAME_LOWER") {
    fail("the auto_pad ", quote(auto_pad), " is not supported");
  }
  if (auto_pad != "NOTSET" && pads != Dims(2 * rank)) fail("auto_pad and pads are both given");
  before = part(pads, 0, rank);
  after = part(pads, rank);
}

void Window::fit(const Tensor& x, bool ceil_mode) {
  // The specification's formulas for auto_pad give the same counts in both modes.
  ceil_mode = ceil_mode && auto_pad == "NOTSET";
  overhangs = ceil_mode;
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    const Dim& length = x.shape[axis + 1];
    const Dim& stride = strides[axis];
    if (auto_pad.starts_with("SAME")) {
      counts.push_back(ceil_div(length, stride));
      const Dim total = max((counts[axis] - 1) * stride + extent(axis) - length, 0);
      before[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
      after[axis] = total - before[axis];
      continue;
    }
    const Dim room = length + before[axis] + after[axis] - extent(axis);
    Dim count = (room + (ceil_mode ? 2 * stride - 1 : stride)) / stride;
    // A window may overhang the end, but not start beyond the input.
    if (ceil_mode) count = count - at_most(length + before[axis], (count - 1) * stride);
    x.graph().require(at_most(-stride, room), "an axis of length {} is too short for a window of {}",
                      {{length}, {extent(axis)}});
    counts.push_back(max(count, 0));
  }
}

Tensor Window::padded(const Tensor& x, double fill) const {
  Dims shape = x.shape;
  Dims starts(x.rank());
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    starts[axis + 1] = before[axis];
    shape[axis + 1] = shape[axis + 1] + before[axis] + after[axis];
    if (overhangs) shape[axis + 1] = max(shape[axis + 1], (counts[axis] - 1) * strides[axis] + extent(axis));
  }
  return shape == x.shape ? with_contiguous_rows(x) : embed(x, shape, starts, scalar_like(x, fill));
}

Tensor Window::over(const Tensor& padded_x) const {
  Tensor windows = padded_x;
  const std::size_t rank = kernel.size();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    windows = insert_axis(slice(windows, axis + 1, 0, counts[axis], strides[axis]), rank + 1 + axis, kernel[axis]);
    windows.strides[rank + 1 + axis] = padded_x.strides[axis + 1] * dilations[axis];
  }
  return windows;
}

}  // namespace inloop::native
