// Resize and Upsample, one axis at a time, and the moves between channels and positions.
#include <algorithm>
#include <cmath>

#include "core/element.hpp"
#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

Tensor real(Graph& graph, const Dim& value) { return cast(tensor_of(graph, value), ElementType::float64); }

/// A scale is a float32, so its products are rounded to that: 3 / 0.6 is 5, and not just below it.
Tensor as_float32(const Tensor& x) { return cast(cast(x, ElementType::float32), ElementType::float64); }

/// How one axis changes.
struct Stretch {
  std::size_t axis;
  Dim from, to;
  /// A float64 scalar. False if the new length was given.
  Tensor scale;
};

class Resizer {
 public:
  explicit Resizer(NodeReader& node)
      : graph_(node.graph()),
        mode_(node.string("mode", "nearest")),
        coordinates_(node.opset() >= 11 ? node.string("coordinate_transformation_mode", "half_pixel") : "asymmetric"),
        nearest_(node.opset() >= 11 ? node.string("nearest_mode", "round_prefer_floor") : "floor"),
        cubic_(node.real("cubic_coeff_a", -0.75F)),
        excludes_outside_(node.flag("exclude_outside")) {
    node.ignore({"extrapolation_value"});  // It applies to tf_crop_and_resize.
    if (node.flag("antialias")) fail("antialias is not supported");
    if (node.string("keep_aspect_ratio_policy", "stretch") != "stretch") {
      fail("keeping the aspect ratio is not supported");
    }
    if (mode_ != "nearest" && mode_ != "linear" && mode_ != "cubic") {
      fail("the mode ", quote(mode_), " is not supported");
    }
    if (mode_ != "nearest") node.floating();
  }

  Tensor operator()(const Tensor& x, const Stretch& stretch) const {
    graph_.require(either(less(0, stretch.from), equal(stretch.to, 0)), "an empty axis cannot be resized");
    const Tensor position = sources(stretch);
    const auto at = [&](const Tensor& index) {
      return gather(x, cast(clip(index, 0, real(graph_, stretch.from - 1)), ElementType::int64), stretch.axis);
    };
    if (mode_ == "nearest") return at(nearest(position));
    const Tensor below = apply(Op::floor, position);
    const int reach = mode_ == "linear" ? 1 : 2;
    Tensors indices;
    Tensors weights;
    Tensor total;
    for (int tap = 1 - reach; tap <= reach; ++tap) {
      const Tensor& index = indices.emplace_back(below + tap);
      const Tensor inside = apply(Op::equal, index, clip(index, 0, real(graph_, stretch.from - 1)));
      const Tensor weight = weight_at(apply(Op::abs, position - index), tap == 0 || tap == 1);
      weights.push_back(excludes_outside_ ? where(inside, weight, 0) : weight);
      total = total ? total + weights.back() : weights.back();
    }
    Tensor sum;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      Tensor weight = cast(excludes_outside_ ? weights[i] / total : weights[i], x.type());
      while (weight.rank() < x.rank() - stretch.axis) weight = insert_axis(weight, 1);
      // In place of a neighbour that has no weight, and might be infinite, stands the value itself.
      const Tensor term = at(where(apply(Op::equal, weights[i], 0), below, indices[i])) * weight;
      sum = sum ? sum + term : term;
    }
    return sum;
  }

 private:
  /// Where in the input each new position lies.
  Tensor sources(const Stretch& stretch) const {
    const Tensor x = cast(iota(graph_, stretch.to), ElementType::float64);
    const Tensor from = real(graph_, stretch.from);
    const Tensor to = real(graph_, stretch.to);
    const auto unscaled = [&](const Tensor& y) {
      return stretch.scale ? as_float32(y / stretch.scale) : y * from / to;
    };
    if (coordinates_ == "asymmetric") return unscaled(x);
    if (coordinates_ == "half_pixel") return unscaled(x + 0.5) - 0.5;
    if (coordinates_ == "pytorch_half_pixel") return where(apply(Op::less, 1, to), unscaled(x + 0.5) - 0.5, 0);
    if (coordinates_ == "tf_half_pixel_for_nn") return unscaled(x + 0.5);
    if (coordinates_ == "half_pixel_symmetric") return (from - unscaled(to)) * 0.5 + unscaled(x + 0.5) - 0.5;
    if (coordinates_ != "align_corners") fail("the coordinates ", quote(coordinates_), " are not supported");
    // The specification's text has the whole length here, and its node tests have the fractional one.
    const bool is_whole =
        !stretch.scale ||
        std::fmod(uniform_value(stretch.scale * from).value_or(uniform_value(stretch.scale).value_or(NAN)), 1) == 0;
    if (!is_whole) fail("align_corners with a scale that may not give a whole length is ambiguous");
    return x * (from - 1) / apply(Op::max, to - 1, 1);
  }

  Tensor nearest(const Tensor& position) const {
    if (nearest_ == "floor") return apply(Op::floor, position);
    if (nearest_ == "ceil") return apply(Op::ceil, position);
    if (nearest_ == "round_prefer_floor") return apply(Op::ceil, position - 0.5);
    if (nearest_ != "round_prefer_ceil") fail("the nearest_mode ", quote(nearest_), " is not supported");
    return apply(Op::floor, position + 0.5);
  }

  Tensor weight_at(const Tensor& distance, bool is_near) const {
    if (mode_ == "linear") return 1 - distance;
    if (is_near) return ((cubic_ + 2) * distance - (cubic_ + 3)) * distance * distance + 1;
    return (((distance - 5) * distance + 8) * distance - 4) * cubic_;
  }

  Graph& graph_;
  std::string_view mode_, coordinates_, nearest_;
  double cubic_;
  bool excludes_outside_;
};

Stretch by_scale(NodeReader& node, const Tensor& x, std::size_t axis, const Tensor& given) {
  Graph& graph = node.graph();
  const Tensor scale = cast(given, ElementType::float64);
  const Dim& from = x.shape[axis];
  const double known = uniform_value(scale).value_or(NAN);
  // Before opset 11 the specification is silent on shrinking, and ONNX Runtime rounds up there.
  if (node.opset() < 11 && !(known >= 1)) fail("before opset 11, only constant scales of at least 1 are supported");
  if (known >= 1 && known <= limits::taps && known == std::floor(known)) {
    return {axis, from, from * static_cast<std::int64_t>(known), scale};
  }
  graph.require(dims_of(apply(Op::less, 0, scale))[0], "a scale is not positive");
  const Tensor to = apply(Op::floor, as_float32(real(graph, from) * scale));
  return {axis, from, graph.require_shape(dims_of(cast(to, ElementType::int64)))[0], scale};
}

/// Either `scales` or `sizes` is given.
Results resize(NodeReader& node, const Tensor& scales, const Tensor& sizes) {
  Tensor x = node[0];
  const Resizer resizer(node);
  if (static_cast<bool>(scales) == static_cast<bool>(sizes)) fail("it needs either scales or sizes");
  const std::vector<std::int64_t> listed = node.integers("axes");
  Axes axes = listed.empty() ? first_axes(x.rank()) : Axes();
  for (const std::int64_t axis : listed) {
    if (std::ranges::count(axes, resolve_axis(axis, x.rank())) != 0) fail("an axis is listed twice");
    axes.push_back(resolve_axis(axis, x.rank()));
  }
  const Tensor targets = with_shape(sizes ? sizes : scales, {std::ssize(axes)});
  const Dims lengths = sizes ? node.graph().require_shape(dims_of(targets)) : Dims();
  // The last axis goes first, while an image that grows is still small: the others then copy whole rows.
  for (std::size_t i = axes.size(); i-- > 0;) {
    const Stretch stretch = sizes ? Stretch{axes[i], x.shape[axes[i]], lengths[i]}
                                  : by_scale(node, x, axes[i], index_axis(targets, 0, static_cast<std::int64_t>(i)));
    if (sizes ? stretch.from != stretch.to : uniform_value(stretch.scale) != 1) x = resizer(x, stretch);
  }
  node.graph().require_shape(x.shape);
  return x;
}

Results resize_node(NodeReader& node) {
  const auto given = [&](std::size_t input) {
    const Tensor list = node.optional(input);
    return list && list.size() != 0 ? list : Tensor{};
  };
  if (node.opset() < 11) return resize(node, node[1], {});
  node.optional(1);  // The region applies to tf_crop_and_resize.
  return resize(node, given(2), given(3));
}

Results upsample(NodeReader& node) {
  if (node.opset() >= 10) fail("it was replaced by Resize in opset 10");
  return resize(node, node.opset() >= 9 ? node[1] : node.graph().constant(node.reals("scales")), {});
}

/// The attributes of DepthToSpace and SpaceToDepth.
struct Blocks {
  explicit Blocks(NodeReader& node) : size(node.integer("blocksize")), depth_last(node.string("mode", "DCR") == "DCR") {
    if (node[0].rank() != 4) throw ShapeError(text("expected 4 axes, got ", node[0]));
    if (size < 1 || size > limits::taps) fail("blocksize is not valid");
    if (!depth_last && node.string("mode") != "CRD") fail("the mode ", quote(node.string("mode")), " is not supported");
  }

  /// From the axes of the deep tensor, with its channels split in three, to [n, depth, y, row, x, column].
  Axes order() const { return depth_last ? Axes{0, 3, 4, 1, 5, 2} : Axes{0, 1, 4, 2, 5, 3}; }

  std::int64_t size;
  bool depth_last;
};

Results depth_to_space(NodeReader& node) {
  const Blocks blocks(node);
  const Dims& shape = node[0].shape;
  const Dim size = blocks.size;
  const Dim depth = shape[1] / (size * size);
  node.graph().require(equal(shape[1] % (size * size), 0), "{} channels do not make blocks of {}",
                       {{shape[1]}, {size}});
  const Dims channels = blocks.depth_last ? Dims{size, size, depth} : Dims{depth, size, size};
  const Tensor split = reshape(node[0], concatenated(concatenated({shape[0]}, channels), part(shape, 2)));
  return reshape(transpose(split, blocks.order()), {shape[0], depth, shape[2] * size, shape[3] * size});
}

Results space_to_depth(NodeReader& node) {
  const Blocks blocks(node);
  const Dims& shape = node[0].shape;
  const Dim size = blocks.size;
  node.graph().require(both(equal(shape[2] % size, 0), equal(shape[3] % size, 0)), "[{}] does not make blocks of {}",
                       {shape, {size}});
  const Tensor split = reshape(node[0], {shape[0], shape[1], shape[2] / size, size, shape[3] / size, size});
  return reshape(transpose(split, inverse(blocks.order())),
                 {shape[0], shape[1] * size * size, shape[2] / size, shape[3] / size});
}

const Operators operators = {
    {"DepthToSpace", depth_to_space},
    {"Resize", resize_node},
    {"SpaceToDepth", space_to_depth},
    {"Upsample", upsample},
};

}  // namespace
}  // namespace inloop::native
