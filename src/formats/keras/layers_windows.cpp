// Keras's convolutions, pools, padding, cropping and upsampling.
#include "formats/graph/windows.hpp"
#include "formats/keras/call.hpp"
#include "formats/limits.hpp"
#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

/// Shows a layer its input with the channels last.
struct Channels {
  explicit Channels(Call& own)
      : call(own), input(own.input()), are_first(own.string("data_format", "channels_last") == "channels_first") {
    const std::string& kind = call.layer.kind;
    axes = kind[kind.find_first_of("123")] - '0';
    if (input.x.shape.size() != axes + 2) fail("it cannot take a tensor of ", to_text(input.x.shape));
    x = are_first ? move_axis(input.x, 1, -1) : input.x;
  }

  Tensor restored(const Tensor& y) const { return are_first ? move_axis(y, -1, 1) : y; }
  Tensor finished(const Tensor& y) const { return call.activated(restored(call.biased(y))); }

  Window window(const Dims& lengths, const Dims& strides) const {
    const std::string padding = call.string("padding", "valid");
    Window result{strides, call.integers("dilation_rate", axes, 1), padding == "same"};
    if (padding == "causal" && axes == 1) {
      result.padding = {(lengths[0] - 1) * result.dilations[0], 0};
    } else if (padding != "same" && padding != "valid") {
      fail("the padding ", quote(padding), " is not supported");
    }
    return result;
  }
  Window window() const {
    // Theano turns a kernel round, and pads otherwise.
    if (call.version.is_theano && count_of(call.integers("kernel_size", axes)) > 1) {
      fail("a convolution that was trained with Theano is not supported");
    }
    return window(call.integers("kernel_size", axes), call.integers("strides", axes, 1));
  }
  /// The kernel's lengths, and then these two.
  Dims kernel(std::int64_t first, std::int64_t second) const {
    Dims shape = call.integers("kernel_size", axes);
    shape.insert(shape.end(), {first, second});
    return shape;
  }

  Call& call;
  Signal input;
  bool are_first;
  std::size_t axes;
  Tensor x;
};

Outputs convolution(Call& call) {
  const Channels input(call);
  const std::int64_t groups = call.integer("groups", 1);
  if (groups < 1 || input.x.shape.back() % groups != 0) fail("its channels cannot form ", groups, " groups");
  const Tensor kernel = call.weight("kernel", input.kernel(input.x.shape.back() / groups, call.integer("filters")));
  return input.finished(convolve(input.x, kernel, input.window()));
}

Outputs depthwise(Call& call) {
  const Channels input(call);
  if (call.integer("groups", 1) != 1) fail("groups are not supported");
  const Tensor each =
      call.weight("depthwise_kernel", input.kernel(input.x.shape.back(), call.integer("depth_multiplier", 1)));
  const Tensor y = convolve(input.x, reshape(each, input.kernel(1, unknown)), input.window());
  if (call.layer.kind.starts_with("Depthwise")) return input.finished(y);
  Dims shape(input.axes, 1);
  shape.insert(shape.end(), {y.shape.back(), call.integer("filters")});
  return input.finished(matmul(y, reshape(call.weight("pointwise_kernel", shape), Dims{y.shape.back(), unknown})));
}

Outputs transposed(Call& call) {
  const Channels input(call);
  if (call.integer("groups", 1) != 1 || call.setting("output_padding")) {
    fail("groups and output_padding are not supported");
  }
  const Window window = input.window();
  const Tensor kernel = call.weight("kernel", input.kernel(call.integer("filters"), input.x.shape.back()));
  Dims lengths;
  for (std::int64_t i = 0; i < std::ssize(window.strides); ++i) {
    const std::int64_t extent = count_of({kernel.shape[i] - 1, window.dilations[i]}) + 1;
    lengths.push_back(count_of({input.x.length(i + 1, "the length of its input"), window.strides[i]}) +
                      (window.is_same ? 0 : std::max<std::int64_t>(extent - window.strides[i], 0)));
  }
  return input.finished(convolve_transposed(input.x, kernel, window, lengths));
}

Outputs pooled(Call& call) {
  const Channels input(call);
  const Dims lengths = call.integers("pool_size", input.axes);
  const Window window = input.window(lengths, call.setting("strides") ? call.integers("strides", input.axes) : lengths);
  if (call.version.is_theano && window.is_same) fail("Theano's padding of a pool is not supported");
  return input.restored(pool(call.layer.kind.starts_with("Max") ? "MaxPool" : "AveragePool", input.x, lengths, window));
}

Outputs pooled_globally(Call& call) {
  const Channels input(call);
  const bool keeps = call.flag("keepdims");
  const bool is_mean = call.layer.kind.starts_with("GlobalAverage");
  Dims axes;
  while (axes.size() < input.axes) axes.push_back(std::ssize(axes) + 1);
  Tensor y = reduce(is_mean ? "Mean" : "Max", input.x, axes, keeps);
  if (is_mean && input.axes == 1 && input.input.sure_mask()) {
    const Tensor kept = unsqueeze(cast(input.input.mask, ElementType::boolean), -1);
    y = reduce("Sum", where(kept, input.x, like(y, 0)), axes, keeps) / reduce("Sum", cast(kept, y.type), axes, keeps);
  }
  return keeps ? input.restored(y) : y;
}

/// Each axis's before and after.
Dims edges(Call& call, std::string_view key, std::size_t axes) {
  const Dims given = call.integers(key, 0);
  if (given.size() != axes) return call.integers(key, 2 * axes);
  Dims both;
  for (const std::int64_t width : given) both.insert(both.end(), {width, width});
  return both;
}

Outputs padded(Call& call) {
  const Channels input(call);
  Dims widths = edges(call, "padding", input.axes);
  widths.insert(widths.begin(), {0, 0});
  widths.resize(2 * input.x.rank());
  return input.restored(pad(input.x, widths));
}

Outputs cropped(Call& call) {
  const Channels input(call);
  const Dims widths = edges(call, "cropping", input.axes);
  Tensor x = input.x;
  for (std::int64_t i = 0; i < std::ssize(widths); i += 2) {
    x = slice(x, 1 + (i / 2), widths[i], widths[i + 1] == 0 ? INT64_MAX : -widths[i + 1]);
  }
  return input.restored(x);
}

Outputs upsampled(Call& call) {
  const Channels input(call);
  const std::string method = call.string("interpolation", "nearest");
  const Dims sizes = call.integers("size", input.axes);
  Tensor x = input.x;
  Dims lengths;
  for (std::int64_t i = 0; i < std::ssize(sizes); ++i) {
    lengths.push_back(count_of({x.length(i + 1, "the length of its input"), sizes[i]}));
    if (lengths[i] < 1 || lengths[i] > limits::known_integers) fail("it cannot give a length of ", lengths[i]);
  }
  // TensorFlow 1 placed the samples otherwise.
  if (method == "bilinear" && (call.version.major >= 3 || call.version.minor >= 4)) {
    const tensorflow::AttrValues centred = {{"half_pixel_centers", {.integers = {1}}}};
    return input.restored(
        tensorflow::Operation(call.graph, "ResizeBilinear", centred, {x, call.graph.integers(lengths)}).run()[0]);
  }
  if (method != "nearest") fail("the interpolation ", quote(method), " is not supported");
  for (std::int64_t i = 0; i < std::ssize(sizes); ++i) {
    Dims sources;
    while (std::ssize(sources) < lengths[i]) sources.push_back(std::ssize(sources) / sizes[i]);
    x = gather(x, call.graph.integers(sources), i + 1);
  }
  return input.restored(x);
}

const Layers layers = {
    {"Conv1D Conv2D Conv3D", convolution},
    {"DepthwiseConv1D DepthwiseConv2D SeparableConv1D SeparableConv2D", depthwise},
    {"Conv1DTranspose Conv2DTranspose Conv3DTranspose", transposed},
    {"MaxPooling1D MaxPooling2D MaxPooling3D AveragePooling1D AveragePooling2D AveragePooling3D", pooled},
    {"GlobalMaxPooling1D GlobalMaxPooling2D GlobalMaxPooling3D "
     "GlobalAveragePooling1D GlobalAveragePooling2D GlobalAveragePooling3D",
     pooled_globally},
    {"ZeroPadding1D ZeroPadding2D ZeroPadding3D", padded},
    {"Cropping1D Cropping2D Cropping3D", cropped},
    {"UpSampling1D UpSampling2D UpSampling3D", upsampled},
};

}  // namespace
}  // namespace inloop::formats::keras
