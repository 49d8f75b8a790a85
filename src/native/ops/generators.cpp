// Operators that make values from constants and positions.
#include "core/element.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

Results constant(NodeReader& node) {
  using Kind = onnx::Attribute::Kind;
  Graph& graph = node.graph();
  if (Tensor value = node.tensor("value")) return value;
  if (node.attribute("value_float", Kind::real)) return graph.scalar(ElementType::float32, node.real("value_float"));
  if (node.attribute("value_floats", Kind::reals)) return graph.constant(node.reals("value_floats"));
  if (node.attribute("value_int", Kind::integer)) return tensor_of(graph, node.integer("value_int"));
  if (node.attribute("value_ints", Kind::integers)) return graph.constant(node.integers("value_ints"));
  if (node.attribute("value_strings", Kind::strings)) return graph.constant(node.strings("value_strings"));
  if (node.attribute("value_string", Kind::string)) return reshape(graph.constant({node.string("value_string")}), {});
  fail("this kind of constant is not supported");
}

Results constant_of_shape(NodeReader& node) {
  const Tensor value = node.tensor("value");
  return broadcast_to(value ? reshape(value, {}) : node.graph().scalar(ElementType::float32, 0),
                      node.graph().require_shape(dims_of(node[0])));
}

Results range(NodeReader& node) {
  node.ignore({"stash_type"});  // It applies to 16-bit floats.
  Graph& graph = node.graph();
  const Tensor start = reshape(node[0], {});
  const Tensor limit = reshape(node[1], {});
  const Tensor delta = reshape(node[2], {});
  Dim count;
  if (is_floating(start.type())) {
    const Tensor steps = apply(Op::ceil, cast(limit - start, ElementType::float64) / cast(delta, ElementType::float64));
    const Dim valid = dims_of(apply(Op::less, apply(Op::abs, steps), 1e18))[0];
    graph.require(valid, "the range has no finite length");
    count = max(dims_of(cast(steps, ElementType::int64))[0], 0);
  } else {
    const Dim step = dims_of(delta)[0];
    const Dim span = dims_of(limit)[0] - dims_of(start)[0];
    graph.require(negate(equal(step, 0)), "the step is 0");
    count = ceil_div(max(select(less(step, 0), -span, span), 0), max(step, -step));
  }
  return cast(iota(graph, count), start.type()) * delta + start;
}

/// Each element's column less its row.
Tensor diagonal_numbers(const Tensor& x) {
  return iota(x.graph(), x.shape.back()) - insert_axis(iota(x.graph(), x.shape[x.rank() - 2]), 1);
}

Results trilu(NodeReader& node) {
  const Tensor& x = node.with_axes(0, 2);
  const Tensor given = node.optional(1);
  const Tensor k = given ? reshape(given, {}) : tensor_of(node.graph(), 0);
  const Tensor diagonal = diagonal_numbers(x);
  return where(node.flag("upper", true) ? apply(Op::less_equal, k, diagonal) : apply(Op::less_equal, diagonal, k), x,
               0);
}

Results eye_like(NodeReader& node) {
  const Tensor& x = node.with_axes(0, 2);
  const std::int64_t type = node.integer("dtype", static_cast<std::int64_t>(x.type()));
  if (x.rank() != 2 || type < 0 || type > UINT8_MAX) fail("expected a matrix, and a known element type");
  return cast(apply(Op::equal, diagonal_numbers(x), tensor_of(node.graph(), node.integer("k", 0))),
              static_cast<ElementType>(type));
}

Results one_hot(NodeReader& node) {
  Graph& graph = node.graph();
  const Dim depth = dims_of(cast(reshape(node[1], {}), ElementType::int64))[0];
  graph.require(less(0, depth), "the depth {} is not positive", {{depth}});
  const Tensor values = with_shape(node[2], {2});
  const Tensor given = cast(node[0], ElementType::int64);
  const Tensor index =
      insert_axis(where(apply(Op::less, given, 0), given + tensor_of(graph, depth), given), given.rank());
  const Tensor hot =
      where(apply(Op::equal, index, iota(graph, depth)), index_axis(values, 0, 1), index_axis(values, 0, 0));
  return move_axis(hot, given.rank(), node.axis(hot.rank(), -1));
}

const Operators operators = {
    {"Constant", constant}, {"ConstantOfShape", constant_of_shape},
    {"EyeLike", eye_like},  {"OneHot", one_hot},
    {"Range", range},       {"Trilu", trilu},
};

}  // namespace
}  // namespace inloop::native
