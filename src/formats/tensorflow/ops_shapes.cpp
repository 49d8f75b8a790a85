// TensorFlow's operators that make, reshape, join and split tensors.
#include <algorithm>

#include "core/element.hpp"
#include "formats/limits.hpp"
#include "formats/tensorflow/operation.hpp"

namespace inloop::formats::tensorflow {
namespace {

using namespace graph;
using enum ElementType;

Tensors all_inputs(const Operation& node, std::size_t first = 0, std::size_t left_out = 0) {
  Tensors tensors;
  for (std::size_t i = first; i + left_out < node.inputs.size(); ++i) tensors.push_back(node[i]);
  return tensors;
}

Results shapes(Operation& node) {
  Tensors results;
  for (const Tensor& x : all_inputs(node)) results.push_back(cast(shape_of(x), node.type("out_type", int32)));
  return results;
}

Results squeezed(Operation& node) {
  Tensor x = node[0];
  std::set<std::int64_t, std::greater<>> axes;
  for (const std::int64_t axis : node.attribute("squeeze_dims").integers) axes.insert(x.axis(axis));
  for (std::int64_t i = 0; node.attribute("squeeze_dims").integers.empty() && i < x.rank(); ++i) {
    if (x.length(i, "without a list of axes to squeeze, each length") == 1) axes.insert(i);
  }
  for (const std::int64_t axis : axes) x = squeeze(x, axis);
  return x;
}

Results unpack(Operation& node) {
  const std::int64_t axis = node[0].axis(node.integer("axis", 0));
  Tensors parts;
  const std::int64_t count = node.graph.same(node[0].shape[axis], node.integer("num"));
  for (std::int64_t i = 0; i < count; ++i) parts.push_back(at(node[0], axis, i));
  return parts;
}

/// One of the sizes may be -1, for what the others leave.
Tensors split_by(const Tensor& x, std::int64_t axis, const Dims& sizes) {
  Tensors parts;
  std::int64_t start = 0;
  std::int64_t after = 0;
  for (const std::int64_t size : sizes) {
    if (size < -1 || size > INT32_MAX) fail("a part cannot have the size ", size);
    after += std::max<std::int64_t>(size, 0);
  }
  const std::int64_t rest = x.length(axis, "the length of what is split") - after;
  if (rest < 0 || std::ranges::count(sizes, -1) > 1 || (rest > 0 && std::ranges::count(sizes, -1) == 0)) {
    fail("the sizes ", to_text(sizes), " do not split ", to_text(x.shape));
  }
  for (const std::int64_t size : sizes) {
    const std::int64_t end = start + (size < 0 ? rest : size);
    parts.push_back(slice(x, axis, std::exchange(start, end), end));
  }
  return parts;
}

Results split_evenly(Operation& node) {
  const std::int64_t axis = node[0].integer("the axis");
  const std::int64_t count = node.integer("num_split");
  if (count < 1 || count > limits::known_integers) fail("num_split cannot be ", count);
  return split_by(node[1], axis, Dims(count, node[1].length(axis, "the length of what is split") / count));
}

Results split_unevenly(Operation& node) {
  node.integer("num_split");
  return split_by(node[0], node[2].integer("the axis"), node[1].integers("the sizes"));
}

Results tile(Operation& node) {
  const Tensor& x = node[0];
  const Dims times = dims_in(node[1]);
  if (times.size() != x.shape.size()) fail("each axis needs a number of repeats");
  Dims shape = x.shape;
  bool broadcasts = true;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (times[i] == 1) continue;
    broadcasts = broadcasts && shape[i] == 1;
    shape[i] = shape[i] == 1 ? times[i] : count_of({shape[i], times[i]});
  }
  return broadcasts ? expand(x, node[1]) : node.graph.emit("Tile", {x, cast(node[1], int64)}, x.type, shape);
}

Results range(Operation& node) {
  const Tensor& start = node[0];
  const Tensor& step = node[2];
  if (is_floating(start.type) || !step.is_known() || step.integer("the step") == 0) {
    return node.graph.emit("Range", {start, node[1], step}, start.type, {unknown});
  }
  if (start.is_known() && start.integer("the start") == 0 && step.integer({}) == 1) {
    Tensor all = cast(positions(node[1]), start.type);
    all.counts_up = true;
    return all;
  }
  const Tensor count = (node[1] - start + step - like(step, step.integer({}) > 0 ? 1 : -1)) / step;
  return start + (cast(positions(count), start.type) * step);
}

Results padded(Operation& node) {
  const Dims widths = node.graph.integers_in(node[1], "the padding");
  if (node.op != "MirrorPad") return pad(node[0], widths, node.inputs.size() > 2 ? node[2] : Tensor());
  if (node.string("mode") == "REFLECT") return pad(node[0], widths, {}, "reflect");
  Tensor x = node[0];
  if (std::ssize(widths) != 2 * x.rank()) fail("each axis needs two widths of padding");
  for (std::int64_t i = 0; i < x.rank(); ++i) {
    Tensors parts = {x};
    if (widths[2 * i] > 0) parts.insert(parts.begin(), slice(x, i, widths[2 * i] - 1, INT64_MIN, -1));
    if (widths[(2 * i) + 1] > 0) parts.push_back(slice(x, i, -1, -1 - widths[(2 * i) + 1], -1));
    x = concat(parts, i);
  }
  return x;
}

/// The two stand around a dilated convolution. Each inner axis is cut into blocks, whose places go before the batch.
Results space_and_batch(Operation& node) {
  const Dims block = node[1].integers("the block");
  Dims edges = node.graph.integers_in(node[2], "the padding");
  const auto count = std::ssize(block);
  Tensor x = node[0];
  if (edges.size() != 2 * block.size() || x.rank() <= count || count_of(block) <= 0) {
    fail("the block does not suit its input");
  }
  if (node.op == "SpaceToBatchND") {
    edges.insert(edges.begin(), {0, 0});
    edges.resize(2 * x.rank());
    x = pad(x, edges);
  }
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t i = node.op == "SpaceToBatchND" ? count - k : k + 1;
    const std::int64_t size = block[i - 1];
    Dims shape = x.shape;
    for (std::int64_t axis = 1; axis < x.rank(); ++axis) x.length(axis, "each length around a dilated convolution");
    shape[0] = unknown;
    Dims cut = shape;
    if (node.op == "SpaceToBatchND") {
      cut[i] = shape[i] /= size;
      cut.insert(cut.begin() + i + 1, size);
      x = reshape(move_axis(reshape(x, cut), i + 1, 0), shape);
    } else {
      cut.insert(cut.begin(), size);
      shape[i] *= size;
      x = slice(reshape(move_axis(reshape(x, cut), 0, i + 1), shape), i, edges[2 * k], shape[i] - edges[(2 * k) + 1]);
    }
  }
  return x;
}

Results broadcast_shapes(Operation& node) {
  const std::int64_t rank = std::ssize(broadcast(dims_in(node[0]), dims_in(node[1])));
  Tensors lengths = {node.graph.integers({}, node[0].type)};
  for (std::int64_t i = -rank; i < 0; ++i) {
    const auto length = [&](const Tensor& all) { return -i > std::ssize(dims_in(all)) ? like(all, 1) : at(all, 0, i); };
    const Tensor a = length(node[0]);
    const Tensor b = length(node[1]);
    const bool is_a = b.is_known() && b.integer({}) == 1;
    lengths.push_back(unsqueeze(is_a ? a : where(binary("Equal", a, like(a, 1)), b, a), 0));
  }
  return concat(lengths, 0);
}

const Operators operators = {
    {"Const", [](Operation& n) -> Results { return read_tensor(n.graph, n.attribute("value").message); }},
    {"Identity IdentityN StopGradient PreventGradient Snapshot CheckNumerics GuaranteeConst EnsureShape",
     [](Operation& n) -> Results {
       n.attribute("shape");
       return all_inputs(n);
     }},
    {"Shape ShapeN", shapes},
    {"Size",
     [](Operation& n) -> Results {
       return cast(reduce("Prod", concat({shape_of(n[0]), n.graph.integers({1})}, 0), {0}, false),
                   n.type("out_type", int32));
     }},
    {"Rank", [](Operation& n) -> Results { return n.graph.integers({n[0].rank()}, int32, Dims()); }},
    {"Reshape", [](Operation& n) -> Results { return reshape(n[0], n[1]); }},
    {"ExpandDims", [](Operation& n) -> Results { return unsqueeze(n[0], n[1].integer("the axis")); }},
    {"Squeeze", squeezed},
    {"Transpose", [](Operation& n) -> Results { return transpose(n[0], n[1].integers("the order")); }},
    {"Pack", [](Operation& n) -> Results { return stack(all_inputs(n), n.integer("axis", 0)); }},
    {"Unpack", unpack},
    {"Concat", [](Operation& n) -> Results { return concat(all_inputs(n, 1), n[0].integer("the axis")); }},
    {"ConcatV2",
     [](Operation& n) -> Results { return concat(all_inputs(n, 0, 1), n[n.inputs.size() - 1].integer("the axis")); }},
    {"Split", split_evenly},
    {"SplitV", split_unevenly},
    {"Tile", tile},
    {"Fill", [](Operation& n) -> Results { return expand(n[1], n[0]); }},
    {"BroadcastTo", [](Operation& n) -> Results { return expand(n[0], n[1]); }},
    {"BroadcastArgs", broadcast_shapes},
    {"ZerosLike", [](Operation& n) -> Results { return zeros_like(n[0]); }},
    {"OnesLike", [](Operation& n) -> Results { return expand(like(n[0], 1), shape_of(n[0])); }},
    {"Range", range},
    {"Pad PadV2 MirrorPad", padded},
    {"SpaceToBatchND BatchToSpaceND", space_and_batch},
};

}  // namespace
}  // namespace inloop::formats::tensorflow
