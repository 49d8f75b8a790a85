// The normalisation layers.
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

/// One value for each channel of x, shaped to broadcast against it.
Tensor per_channel(const Tensor& values, const Tensor& x) {
  Tensor result = cast(with_shape(values, {x.rank() > 1 ? x.shape[1] : 1}), x.type());
  for (std::size_t axis = 2; axis < x.rank(); ++axis) result = insert_axis(result, 1);
  return result;
}

/// Normalises over all the axes from `axis` on.
Tensor normalize_from(const Tensor& x, std::size_t axis, double epsilon, bool centre = true) {
  return reshape(
      normalize(reshape(x, concatenated(part(x.shape, 0, axis), {product(part(x.shape, axis))})), epsilon, centre),
      x.shape);
}

void check_stash_type(NodeReader& node) {
  const std::int64_t type = node.integer("stash_type", 1);
  if (type != 1 && type != static_cast<std::int64_t>(node[0].type())) fail("this stash_type is not supported");
}

Results batch_normalization(NodeReader& node) {
  node.ignore({"momentum"});
  if (node.flag("training_mode") || !node.flag("spatial", true)) {
    fail("only inference with statistics per channel is supported");
  }
  const Tensor& x = node.floating();
  const auto parameter = [&](std::size_t input) { return per_channel(node[input], x); };
  // The mean goes first: folded into the shift, a large one would cancel badly.
  return (x - parameter(3)) * (parameter(1) / apply(Op::sqrt, parameter(4) + node.real("epsilon", 1e-5F))) +
         parameter(2);
}

Results layer_normalization(NodeReader& node) {
  check_stash_type(node);
  const Tensor& x = node.floating();
  const std::size_t axis = node.axis(x.rank(), -1);
  const float epsilon = node.real("epsilon", 1e-5F);
  Tensor y = normalize_from(x, axis, epsilon) * broadcast_to(node[1], x.shape);
  if (const Tensor shift = node.optional(2)) y = y + broadcast_to(shift, x.shape);
  if (!node.wants(1) && !node.wants(2)) return y;
  Axes axes = first_axes(x.rank());
  std::erase_if(axes, [&](std::size_t each) { return each < axis; });
  const Tensor centre = mean(x, axes);
  const Tensor deviation = x - centre;
  const auto stashed = static_cast<ElementType>(node.integer("stash_type", 1));
  return Tensors{y, cast(centre, stashed),
                 cast(1 / apply(Op::sqrt, mean(deviation * deviation, axes) + epsilon), stashed)};
}

Results rms_normalization(NodeReader& node) {
  check_stash_type(node);
  const Tensor& x = node.floating();
  return cast(normalize_from(x, node.axis(x.rank(), -1), node.real("epsilon", 1e-5F), false), node[1].type()) *
         broadcast_to(node[1], x.shape);
}

Results instance_normalization(NodeReader& node) {
  const Tensor& x = node.with_axes(0, 2);
  return normalize_from(x, 2, node.real("epsilon", 1e-5F)) * per_channel(node[1], x) + per_channel(node[2], x);
}

Results group_normalization(NodeReader& node) {
  check_stash_type(node);
  const Tensor& x = node.with_axes(0, 2);
  const std::int64_t groups = node.integer("num_groups");
  if (groups < 1) fail("num_groups is not positive");
  node.graph().require(equal(x.shape[1] % groups, 0), "{} channels do not make {} groups", {{x.shape[1]}, {groups}});
  const Tensor grouped = normalize(reshape(x, {x.shape[0], groups, x.shape[1] / groups * product(part(x.shape, 2))}),
                                   node.real("epsilon", 1e-5F));
  // Before opset 21, the scale and the shift were per group.
  const Tensor y = node.opset() >= 21 ? reshape(grouped, x.shape) : grouped;
  return reshape(y * per_channel(node[1], y) + per_channel(node[2], y), x.shape);
}

Results lp_normalization(NodeReader& node) {
  const Tensor& x = node.floating();
  const Axes axis = {node.axis(x.rank(), -1)};
  const std::int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) fail("p must be 1 or 2");
  const Tensor norm =
      p == 1 ? reduce(apply(Op::abs, x), axis, Reduction::sum) : apply(Op::sqrt, reduce(x * x, axis, Reduction::sum));
  return where(apply(Op::equal, norm, 0), 0, x / norm);
}

const Operators operators = {
    {"BatchNormalization", batch_normalization},
    {"GroupNormalization", group_normalization},
    {"InstanceNormalization", instance_normalization},
    {"LayerNormalization", layer_normalization},
    {"LpNormalization", lp_normalization},
    {"RMSNormalization", rms_normalization},
};

}  // namespace
}  // namespace inloop::native
