// Conv and ConvTranspose, as products of windows with the channels last in memory.
#include <algorithm>
#include <numeric>

#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"
#include "native/ops/window.hpp"

namespace inloop::native {
namespace {

Window window_of(NodeReader& node) {
  const Dims kernel = part(node.with_axes(1, 3).shape, 2);
  const std::vector<std::int64_t> declared = node.integers("kernel_shape");
  if (!declared.empty()) {
    with_shape(node[1], concatenated(part(node[1].shape, 0, 2), Dims(declared.begin(), declared.end())));
  }
  return {node, kernel};
}

std::int64_t groups_of(NodeReader& node, const Dim& channels) {
  const std::int64_t groups = node.integer("group", 1);
  if (groups < 1) fail("group is not positive");
  node.graph().require(equal(channels % groups, 0), "{} channels do not make {} groups", {{channels}, {groups}});
  return groups;
}

/// `weights` is [groups, taps..., inputs, outputs], with the channels of one group.
Tensor convolve(Tensor windows, const Tensor& weights) {
  const std::size_t tap_axes = weights.rank() - 3;
  const std::int64_t groups = weights.shape[0].factor;
  const Dim taps = product(part(weights.shape, 1, tap_axes + 1));
  const Dim& inputs = weights.shape[tap_axes + 1];
  const Dim& outputs = weights.shape.back();
  const std::size_t channel = windows.rank() - 1;
  windows.graph().require(equal(windows.shape[channel], inputs * groups), "the weights expect {} channels, got {}",
                          {{inputs * groups}, {windows.shape[channel]}});
  windows.shape[channel] = inputs * groups;

  if (groups > 1 && inputs == 1 && outputs == 1 && taps != 0 && weights.is_constant() &&
      windows.type() == weights.type()) {
    return contract_depthwise(windows, tap_axes, transpose(reshape(weights, {groups, taps}), {1, 0}));
  }
  if (groups > limits::groups) fail(groups, " groups are too many");
  Tensors pieces;
  for (std::int64_t group = 0; group < groups; ++group) {
    const Tensor matrix = reshape(index_axis(weights, 0, group), {taps * inputs, outputs});
    pieces.push_back(contract(slice(windows, channel, inputs * group, inputs), tap_axes + 1, matrix));
  }
  return concat(pieces, tap_axes + 1);
}

Tensor with_bias(NodeReader& node, const Tensor& result) {
  const Tensor bias = node.optional(2);
  return channels_first(bias ? result + with_shape(bias, {result.shape.back()}) : result);
}

/// [groups, taps..., a, b] from ONNX's [groups * a, b, taps...].
Tensor by_group(const Tensor& w, std::int64_t groups) {
  const Tensor grouped = reshape(w, concatenated({groups, w.shape[0] / groups}, part(w.shape, 1)));
  return move_axis(move_axis(grouped, 1, w.rank()), 1, w.rank());
}

/// With so few output channels, most lanes of a vector would be empty.
constexpr std::int64_t most_thin_outputs = 3;
constexpr std::int64_t narrowest_thin_image = 16;

bool is_thin(const Tensor& x, const Tensor& weights, const Window& window) {
  const Dim& width = window.counts.back();
  // A multiple of eight input channels fills the lanes of the products by dots.
  return window.kernel.size() > 1 && weights.is_constant() && weights.shape[0] == 1 && weights.size() != 0 &&
         x.type() == weights.type() && weights.shape.back().factor <= most_thin_outputs && x.shape.back().known() &&
         x.shape.back() == weights.shape[weights.rank() - 2] && x.shape.back().factor % 8 != 0 &&
         window.strides.back() == 1 && width.known() && width.factor >= narrowest_thin_image;
}

/// With the lanes along the image's rows: each output channel is a depthwise product whose "channels" are the positions
/// of a row, and whose weights are the same for all.
Tensor convolve_thin(const Tensor& x, const Tensor& weights, const Window& window) {
  const std::size_t rank = window.kernel.size();
  const Tensor planes = pad(contiguous(channels_first(x)), concatenated({0, 0}, window.before),
                            concatenated({0, 0}, window.after), scalar_like(x, 0));
  const Tensor windows = move_axis(window.over(channels_last(planes)), rank, 2 * rank + 1);
  const Dim taps = product(part(weights.shape, 1, rank + 2));
  const Tensor matrix = reshape(weights, {taps, weights.shape.back()});
  Tensors channels;
  for (std::int64_t i = 0; i < matrix.shape[1].factor; ++i) {
    const Tensor column = insert_axis(index_axis(matrix, 1, i), 1, window.counts.back());
    channels.push_back(insert_axis(contract_depthwise(windows, rank + 1, column), 1));
  }
  return channels_last(concat(channels, 1));
}

Results conv(NodeReader& node) {
  Window window = window_of(node);
  const Tensor x = channels_last(node.floating());
  window.fit(x);
  const Tensor w = by_group(node[1], groups_of(node, node[1].shape[0]));
  const Tensor weights = move_axis(w, w.rank() - 1, w.rank() - 2);
  if (is_thin(x, weights, window)) return with_bias(node, convolve_thin(x, weights, window));
  // A window of one tap is a plain product, and its input keeps the origin that lets it be taken in pieces.
  const bool pointwise =
      product(window.kernel) == 1 && window.counts == part(x.shape, 1, x.rank() - 1) && product(window.strides) == 1;
  return with_bias(node, convolve(window.over(pointwise ? x : window.padded(x, 0)), weights));
}

/// The outputs of a transposed convolution that are one stride apart are a plain convolution with some of the taps,
/// reversed. Interleaves those along each axis from `axis` on. `x` has `window.before` zeros before it.
Tensor by_phase(const Tensor& x, const Tensor& weights, const Window& window, std::size_t axis) {
  if (axis == window.kernel.size()) return convolve(window.over(x), weights);
  const std::int64_t stride = window.strides[axis].factor;
  const std::int64_t dilation = window.dilations[axis].factor;
  const std::int64_t taps = window.kernel[axis].factor;
  const std::int64_t tap_step = stride / std::gcd(stride, dilation);
  Tensors phases;
  for (std::int64_t phase = 0; phase < stride; ++phase) {
    std::int64_t last = taps - 1;
    while (last >= 0 && last * dilation % stride != phase) last = last > taps - tap_step ? last - 1 : -1;
    Window plain = window;
    plain.strides[axis] = 1;
    plain.dilations[axis] = dilation * tap_step / stride;
    plain.kernel[axis] = last < 0 ? 0 : last / tap_step + 1;
    last = std::max<std::int64_t>(last, 0);
    const Dim start = window.before[axis] - last * dilation / stride;
    const Tensor result = by_phase(slice(x, axis + 1, start, x.shape[axis + 1] - start),
                                   slice(weights, axis + 1, last, plain.kernel[axis], -tap_step), plain, axis + 1);
    phases.push_back(insert_axis(result, axis + 2));
  }
  Dims shape = index_axis(phases[0], axis + 2).shape;
  shape[axis + 1] = shape[axis + 1] * stride;
  return reshape(concat(phases, axis + 2), shape);
}

Results conv_transpose(NodeReader& node) {
  Graph& graph = node.graph();
  Window window = window_of(node);
  const Tensor x = channels_last(node.floating());
  const std::size_t rank = window.kernel.size();
  std::vector<std::int64_t> extra = node.integers("output_padding");
  const std::vector<std::int64_t> wanted = node.integers("output_shape");
  if (extra.empty()) extra.resize(rank);
  if (extra.size() != rank || std::ranges::min(extra) < 0 ||
      (!wanted.empty() && wanted.size() != rank && wanted.size() != rank + 2)) {
    fail("output_padding or output_shape is not valid");
  }
  const std::int64_t groups = groups_of(node, node[1].shape[0]);
  if ((product(window.strides) * groups).factor > limits::groups && product(window.strides) != 1) {
    fail("the strides are too long");
  }
  Dims cuts;
  Dims counts;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Dim& length = x.shape[axis + 1];
    const Dim full = (length - 1) * window.strides[axis] + window.extent(axis) + extra[axis];
    Dim count = full - window.before[axis] - window.after[axis];
    Dim cut = window.before[axis];
    if (!wanted.empty() || window.auto_pad.starts_with("SAME")) {
      count = wanted.empty() ? length * window.strides[axis] : wanted[wanted.size() - rank + axis];
      const Dim total = max(full - count, 0);
      cut = window.auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    graph.require(both(less(0, length), less(0, count)), "an axis of length {} gives no output", {{length}});
    counts.push_back(max(count, 0));
    cuts.push_back(cut);
    window.counts.push_back(max(ceil_div(cut + count, window.strides[axis]), 0));
    window.before[axis] = (window.extent(axis).value("the kernel's shape") - 1) / window.strides[axis];
    window.after[axis] = max(window.counts[axis] - length, 0);
  }
  Tensor result = by_phase(window.padded(x, 0), by_group(node[1], groups), window, 0);
  for (std::size_t axis = 0; axis < rank; ++axis) result = slice(result, axis + 1, cuts[axis], counts[axis]);
  return with_bias(node, result);
}

const Operators operators = {{"Conv", conv}, {"ConvTranspose", conv_transpose}};

}  // namespace
}  // namespace inloop::native
