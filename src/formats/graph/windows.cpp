// Convolutions and pools, with the channels last.
#include "formats/graph/windows.hpp"

#include <algorithm>

#include "formats/graph/shapes.hpp"

namespace inloop::formats::graph {
namespace {

struct Layout {
  Dims lengths;  ///< Of the result.
  Dims extents;  ///< Of the dilated window.
  Dims pads;     ///< All that go before, and then all that go after.
  bool is_fixed = true;
};

Layout lay_out(const Dims& inputs, const Dims& kernel, const Window& window) {
  const std::size_t axes = inputs.size();
  const auto suits = [&](const Dims& list, std::size_t count, std::int64_t least) {
    return list.size() == count && std::ranges::all_of(list, [&](std::int64_t n) { return n >= least && n < 1 << 20; });
  };
  if (!suits(kernel, axes, 1) || !suits(window.strides, axes, 1) || !suits(window.dilations, axes, 1) ||
      !(window.padding.empty() || suits(window.padding, 2 * axes, 0))) {
    fail("the window ", to_text(kernel), ", its strides or its padding do not suit an input of ", to_text(inputs));
  }
  Layout layout{.pads = Dims(2 * axes)};
  for (std::size_t i = 0; i < axes; ++i) {
    const std::int64_t length = inputs[i];
    const std::int64_t stride = window.strides[i];
    const std::int64_t extent = layout.extents.emplace_back(((kernel[i] - 1) * window.dilations[i]) + 1);
    std::int64_t total = window.padding.empty() ? 0 : window.padding[2 * i] + window.padding[(2 * i) + 1];
    if (window.is_same) {
      total = std::max<std::int64_t>(extent - (length <= 0 || length % stride == 0 ? stride : length % stride), 0);
    }
    layout.pads[i] = window.padding.empty() ? total / 2 : window.padding[2 * i];
    layout.pads[axes + i] = total - layout.pads[i];
    layout.is_fixed = layout.is_fixed && !(window.is_same && length < 0 && stride > 1);
    if (length >= 0 && length + total < extent) fail("the window ", to_text(kernel), " is larger than its input");
    layout.lengths.push_back(length >= 0                          ? ((length + total - extent) / stride) + 1
                             : stride == 1 && total == extent - 1 ? length
                                                                  : unknown);
  }
  return layout;
}

Dims inner(const Tensor& x) {
  if (x.rank() < 3) fail("a window needs a batch, lengths and channels, and got ", to_text(x.shape));
  return {x.shape.begin() + 1, x.shape.end() - 1};
}

Attributes attributes_of(const Layout& layout, const Dims& kernel, const Window& window) {
  Attributes attributes = Attributes().integers("kernel_shape", kernel).integers("strides", window.strides);
  if (layout.extents != kernel) attributes.integers("dilations", window.dilations);
  return layout.is_fixed ? attributes.integers("pads", layout.pads) : attributes.string("auto_pad", "SAME_UPPER");
}

/// ONNX has the channels before the lengths, in kernels too.
Tensor apply(std::string_view op, const Tensor& x, const Tensor& kernel, std::int64_t channels, Dims lengths,
             const Attributes& attributes) {
  Tensors inputs = {move_axis(x, -1, 1)};
  if (kernel) inputs.push_back(move_axis(move_axis(kernel, -2, 0), -1, 0));
  lengths.insert(lengths.begin(), {x.shape[0], channels});
  return move_axis(x.graph->emit(op, inputs, x.type, lengths, attributes), 1, -1);
}

Dims lengths_of(const Tensor& kernel) {
  if (kernel.rank() < 3 || count_of(kernel.shape) <= 0) fail("a kernel cannot have the shape ", to_text(kernel.shape));
  return {kernel.shape.begin(), kernel.shape.end() - 2};
}

}  // namespace

Tensor convolve(const Tensor& x, const Tensor& kernel, const Window& window) {
  const Dims lengths = lengths_of(kernel);
  const Layout layout = lay_out(inner(x), lengths, window);
  const std::int64_t groups = x.shape.back() < 0 ? 1 : x.shape.back() / kernel.shape[kernel.rank() - 2];
  return apply("Conv", x, kernel, kernel.shape.back(), layout.lengths,
               attributes_of(layout, lengths, window).integer("group", groups));
}

Tensor convolve_transposed(const Tensor& x, const Tensor& kernel, const Window& window, const Dims& lengths) {
  const Dims inputs = inner(x);
  if (count_of(lengths) < 0 || lengths.size() != inputs.size()) {
    fail("the lengths of a transposed convolution must be fixed");
  }
  Layout layout = lay_out(lengths, lengths_of(kernel), window);
  Dims more;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::int64_t full =
        ((x.graph->same(inputs[i], layout.lengths[i]) - 1) * window.strides[i]) + layout.extents[i];
    const std::int64_t after = full - layout.pads[i] - lengths[i];
    layout.pads[inputs.size() + i] = std::max<std::int64_t>(after, 0);
    more.push_back(std::max<std::int64_t>(-after, 0));
  }
  return apply("ConvTranspose", x, kernel, kernel.shape[kernel.rank() - 2], lengths,
               attributes_of(layout, lengths_of(kernel), window).integers("output_padding", more));
}

Tensor pool(std::string_view op, const Tensor& x, const Dims& lengths, const Window& window) {
  const Layout layout = lay_out(inner(x), lengths, window);
  return apply(op, x, {}, x.shape.back(), layout.lengths, attributes_of(layout, lengths, window));
}

}  // namespace inloop::formats::graph
