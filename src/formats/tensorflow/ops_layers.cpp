// TensorFlow's products, convolutions, pools, normalisation and resizing.
#include <algorithm>
#include <cmath>

#include "formats/graph/windows.hpp"
#include "formats/limits.hpp"
#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::tensorflow {
namespace {

using namespace graph;

Results product(Operation& node) {
  const auto operand = [&](std::size_t i, const char* plain, const char* batched) {
    return node.flag(node.op == "MatMul" ? plain : batched) ? move_axis(node[i], -1, -2) : node[i];
  };
  return matmul(operand(0, "transpose_a", "adj_x"), operand(1, "transpose_b", "adj_y"));
}

Results einsum(Operation& node) {
  std::string equation(node.string("equation"));
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::vector<std::string> terms = split(equation.substr(0, arrow), ',');
  if (arrow == std::string::npos || terms.size() != node.inputs.size()) {
    fail("the equation ", quote(equation), " is not valid");
  }
  std::map<char, Dims> lengths;  // A dot stands for the ellipsis.
  const auto letters_of = [](std::string term) {
    if (const std::size_t dots = term.find("..."); dots != std::string::npos) term.erase(dots, 2);
    return term;
  };
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::string letters = letters_of(terms[i]);
    const std::int64_t dotted = node[i].rank() - std::ssize(letters) + 1;
    const auto dots = std::ranges::count(letters, '.');
    if (dots > 1 || (dots == 1 ? dotted < 0 : dotted != 1)) {
      fail("the equation ", quote(equation), " does not suit its operands");
    }
    auto next = node[i].shape.begin();
    for (const char letter : letters) {
      const auto first = std::exchange(next, next + (letter == '.' ? dotted : 1));
      lengths[letter] = broadcast(lengths[letter], {first, next});
    }
  }
  Dims shape;
  for (const char letter : letters_of(equation.substr(arrow + 2))) {
    std::ranges::copy(lengths[letter], std::back_inserter(shape));
  }
  return node.graph.emit("Einsum", node.inputs, node[0].type, shape, Attributes().string("equation", equation));
}

/// Shows an operator its input and its lists with the channels last.
class Channels {
 public:
  Channels(Operation& node, std::size_t input)
      : x(node[input]), node_(node), are_first_(node.string("data_format", "NHWC").starts_with("NC")) {
    if (are_first_) x = move_axis(x, 1, -1);
  }

  Tensor restored(const Tensor& y) const { return are_first_ ? move_axis(y, -1, 1) : y; }

  /// Without the entries of the batch and the channels. Each axis has `width` of them.
  Dims inner(Dims all, std::int64_t width = 1) const {
    if (x.rank() < 3 || std::ssize(all) != width * x.rank()) {
      fail("a list of ", all.size(), " does not suit ", to_text(x.shape));
    }
    const auto first = all.begin() + (width * (are_first_ ? 2 : 1));
    return {first, first + (width * (x.rank() - 2))};
  }
  /// Nothing slides over the batch or the channels.
  Dims steps(std::string_view name) const {
    const Dims& all = node_.attribute(name).integers;
    Dims own = inner(all.empty() ? Dims(x.rank(), 1) : all);
    if (!all.empty() && count_of(all) != count_of(own)) {
      fail(name, " across the batch or the channels are not supported");
    }
    return own;
  }
  Window window() const {
    const std::string_view padding = node_.string("padding");
    const Dims& widths = node_.attribute("explicit_paddings").integers;
    if (padding != "SAME" && padding != "VALID" && padding != "EXPLICIT") {
      fail("the padding ", quote(padding), " is not supported");
    }
    return {steps("strides"), steps("dilations"), padding == "SAME", padding == "EXPLICIT" ? inner(widths, 2) : Dims()};
  }

  Tensor x;

 private:
  Operation& node_;
  bool are_first_;
};

Results convolution(Operation& node) {
  const Channels input(node, 0);
  Tensor kernel = node[1];
  if (node.op == "DepthwiseConv2dNative") {
    kernel = reshape(kernel, Dims{kernel.length(0, "a kernel"), kernel.length(1, "a kernel"), 1, unknown});
  }
  return input.restored(convolve(input.x, kernel, input.window()));
}

Results transposed_convolution(Operation& node) {
  const Channels input(node, 2);
  const Dims sizes = dims_in(node[0]);
  return input.restored(
      convolve_transposed(input.x, node[1], input.window(), sizes.size() == 2 ? sizes : input.inner(sizes)));
}

Results pooled(Operation& node) {
  const Channels input(node, 0);
  return input.restored(
      pool(node.op.starts_with("Max") ? "MaxPool" : "AveragePool", input.x, input.steps("ksize"), input.window()));
}

/// In training mode, which Keras's LayerNormalization uses, the statistics are the input's own.
Results normalised(Operation& node) {
  const Channels input(node, 0);
  Tensor x = input.x;
  Tensor variance = node[4];
  if (node.flag("is_training", true)) {
    Dims axes;
    while (std::ssize(axes) < x.rank() - 1) axes.push_back(std::ssize(axes));
    x = x - reduce("Mean", x, axes, true);
    variance = reduce("Mean", x * x, axes, true);
  } else {
    x = x - node[3];
  }
  return input.restored((x * (node[1] / unary("Sqrt", variance + like(variance, node.real("epsilon", 1e-4F))))) +
                        node[2]);
}

/// The positions are computed in float32, as TensorFlow's are.
Results resized(Operation& node) {
  const bool is_nearest = node.op == "ResizeNearestNeighbor";
  const bool aligns = node.flag("align_corners");
  const float half = node.flag("half_pixel_centers") ? 0.5F : 0;
  const Dims sizes = node[1].integers("the size");
  if (sizes.size() != 2 || node[0].rank() != 4) fail("only an image can be resized");
  Tensor x = is_nearest ? node[0] : cast(node[0], ElementType::float32);
  for (const std::int64_t axis : {2, 1}) {
    const std::int64_t from = x.length(axis, "the size of what is resized");
    const std::int64_t to = sizes[axis - 1];
    if (from < 1 || to < 1 || to > limits::known_integers) fail("an image cannot be resized from ", from, " to ", to);
    const std::int64_t less = aligns && to > 1 ? 1 : 0;
    const float scale = static_cast<float>(from - less) / static_cast<float>(to - less);
    Dims lower;
    Dims upper;
    std::vector<double> shares;
    for (std::int64_t i = 0; i < to; ++i) {
      const float place = ((static_cast<float>(i) + half) * scale) - (is_nearest ? 0 : half);
      lower.push_back(
          std::clamp<std::int64_t>(std::llround(is_nearest && aligns ? place : std::floor(place)), 0, from - 1));
      upper.push_back(std::clamp<std::int64_t>(std::llround(std::ceil(place)), 0, from - 1));
      shares.push_back(place - std::floor(place));
    }
    const Tensor first = gather(x, node.graph.integers(lower), axis);
    if (is_nearest) {
      x = first;
      continue;
    }
    const Tensor share = node.graph.numbers(x.type, shares, axis == 1 ? Dims{to, 1, 1} : Dims{to, 1});
    x = first + ((gather(x, node.graph.integers(upper), axis) - first) * share);
  }
  return x;
}

/// Gaussian elimination. A row is its three coefficients from the diagonal on, and then its right-hand sides.
Results solve_tridiagonal(Operation& node) {
  if (node.flag("perturb_singular")) fail("the attribute \"perturb_singular\" is not supported");
  const bool pivots = node.flag("partial_pivoting", true);
  const std::int64_t size = node[0].length(-1, "the number of equations");
  const auto part = [](const Tensor& row, std::int64_t i) { return slice(row, -1, i, i < 3 ? i + 1 : INT64_MAX); };
  const auto shifted = [&](const Tensor& row) {
    return concat({slice(row, -1, 1, 3), zeros_like(part(row, 0)), part(row, 3)}, -1);
  };
  // The diagonals come from the upper one down.
  const Tensor rows = concat({reverse(move_axis(node[0], -1, -2), -1), node[1]}, -1);
  Tensors upper = {shifted(at(rows, -2, 0))};
  for (std::int64_t i = 1; i < size; ++i) {
    Tensor other = at(rows, -2, i);
    if (pivots) {
      const Tensor swaps = binary("Greater", unary("Abs", part(other, 0)), unary("Abs", part(upper.back(), 0)));
      const Tensor pivot = where(swaps, other, upper.back());
      other = where(swaps, upper.back(), other);
      upper.back() = pivot;
    }
    upper.push_back(shifted(other - (part(other, 0) / part(upper.back(), 0) * upper.back())));
  }
  Tensors solution(upper.size());
  for (std::int64_t i = std::ssize(upper) - 1; i >= 0; --i) {
    Tensor rest = part(upper[i], 3);
    for (std::int64_t k = 1; k <= (pivots ? 2 : 1) && i + k < size; ++k) {
      rest = rest - (part(upper[i], k) * solution[i + k]);
    }
    solution[i] = rest / part(upper[i], 0);
  }
  return stack(solution, -2);
}

const Operators operators = {
    {"MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", product},
    {"Einsum", einsum},
    {"Conv2D Conv3D DepthwiseConv2dNative", convolution},
    {"Conv2DBackpropInput Conv3DBackpropInputV2", transposed_convolution},
    {"MaxPool AvgPool MaxPool3D AvgPool3D", pooled},
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", normalised},
    {"ResizeNearestNeighbor ResizeBilinear", resized},
    {"TridiagonalSolve", solve_tridiagonal},
};

}  // namespace
}  // namespace inloop::formats::tensorflow
