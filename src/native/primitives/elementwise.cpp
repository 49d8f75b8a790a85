// Adding an elementwise operation to the graph.
#include <algorithm>

#include "core/element.hpp"
#include "native/primitives/idioms.hpp"
#include "native/primitives/map.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

std::optional<Dim> on_dims(Graph& graph, Op op, const Dims& x, ElementType type, ElementType result) {
  const bool logical = type == ElementType::boolean;
  if (op == Op::div || op == Op::mod || op == Op::fmod) {
    graph.require(negate(equal(x[1], 0)), "integer division by zero");
  }
  switch (op) {
    case Op::cast:
      return result == ElementType::boolean ? negate(equal(x[0], 0)) : x[0];
    case Op::neg:
      return -x[0];
    case Op::abs:
      return max(x[0], -x[0]);
    case Op::add:
      return x[0] + x[1];
    case Op::sub:
      return x[0] - x[1];
    case Op::mul:
      return x[0] * x[1];
    case Op::div:
      return x[0] / x[1];
    case Op::fmod:
      return x[0] % x[1];
    case Op::mod:
      return x[0].low() >= 0 && x[1].low() >= 0 ? x[0] % x[1] : (x[0] % x[1] + x[1]) % x[1];
    case Op::min:
      return min(x[0], x[1]);
    case Op::max:
      return max(x[0], x[1]);
    case Op::equal:
      return equal(x[0], x[1]);
    case Op::less:
      return less(x[0], x[1]);
    case Op::less_equal:
      return at_most(x[0], x[1]);
    case Op::where:
      return select(x[0], x[1], x[2]);
    case Op::bit_and:
      return logical ? std::optional(both(x[0], x[1])) : std::nullopt;
    case Op::bit_or:
      return logical ? std::optional(either(x[0], x[1])) : std::nullopt;
    case Op::bit_xor:
      return logical ? std::optional(negate(equal(x[0], x[1]))) : std::nullopt;
    default:
      return std::nullopt;
  }
}

/// Arithmetic on lengths is done when a call is bound, and needs no step.
std::optional<Tensor> on_lengths(Op op, const Tensors& operands, ElementType result) {
  const bool holds_lengths =
      result == ElementType::int64 || result == ElementType::int32 || result == ElementType::boolean;
  if (!holds_lengths ||
      std::ranges::none_of(operands, [](const Tensor& x) { return x.buffer->symbolic.has_value(); })) {
    return std::nullopt;
  }
  std::vector<Dims> columns;
  for (const Tensor& operand : operands) {
    std::optional<Dims> known = known_dims(operand);
    if (!known) return std::nullopt;
    columns.push_back(std::move(*known));
  }
  Graph& graph = operands[0].graph();
  Dims values;
  for (std::size_t i = 0; i < columns[0].size(); ++i) {
    Dims arguments;
    for (const Dims& column : columns) arguments.push_back(column[i]);
    const std::optional<Dim> value = on_dims(graph, op, arguments, operands.back().type(), result);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return tensor_of(graph, values, operands[0].shape, result);
}

/// A mask often has axes with names of its own. Unless the scores keep their lengths through it, attention is not
/// recognised, so it is assumed that they are not the ones that are broadcast.
Dims with_lengths_of(const Tensor& scores, const Tensors& operands, Dims shape) {
  for (std::size_t back = 1; back <= scores.rank(); ++back) {
    Dim& length = shape[shape.size() - back];
    const Dim& own = scores.shape[scores.rank() - back];
    const auto may_agree = [&](const Tensor& x) {
      return x.rank() < back || x.shape[x.rank() - back] == 1 || equal(x.shape[x.rank() - back], own) != 0;
    };
    if (own.known() || length.known() || !std::ranges::all_of(operands, may_agree)) continue;
    if (scores.graph().assume(either(equal(own, length), negate(equal(own, 1))), own)) length = own;
  }
  return shape;
}

Tensor elementwise(Op op, Tensors operands, ElementType result_type) {
  Graph& graph = operands[0].graph();
  const ElementType type = operands.back().type();
  Dims shape;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const ElementType expected = op == Op::where && i == 0 ? ElementType::boolean : type;
    if (operands[i].type() != expected) fail("expected ", expected, ", got ", operands[i].type());
    shape = broadcast_shape(graph, shape, operands[i].shape);
  }
  const auto scores = std::ranges::find_if(operands, [](const Tensor& x) { return x.buffer->may_be_scores; });
  if (scores != operands.end()) shape = with_lengths_of(*scores, operands, shape);
  const ElementKernels kernels = graph.kernels.elementwise(op, type, result_type);
  if (const std::optional<Tensor> simpler = rewrite_idiom(op, operands)) return broadcast_to(*simpler, shape);

  const bool checks =
      op == Op::wrap_index || (!is_floating(type) && (op == Op::div || op == Op::mod || op == Op::fmod));
  const Tensor& checked = op == Op::wrap_index ? operands[0] : operands.back();
  if (checks && !checked.is_constant() && !checked.buffer->symbolic) graph.may_refuse_values = true;

  Tensors views;
  for (const Tensor& operand : operands) views.push_back(broadcast_to(operand, shape));
  if (std::optional<Tensor> lengths = on_lengths(op, views, result_type)) return std::move(*lengths);

  // Along an axis where every operand repeats, so does the result.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (std::ranges::all_of(views,
                            [&](const Tensor& view) { return view.strides[axis] == 0 && view.buffer->size != 0; })) {
      for (Tensor& view : views) view.shape[axis] = 1;
    }
  }
  const Axes order = memory_order(views);
  const Tensor computed = graph.allocate(result_type, views[0].shape, order);
  computed.buffer->may_be_scores = scores != operands.end();
  for (Tensor& view : views) view = transpose(view, order);
  graph.add({std::make_shared<Map>(std::vector<Map::Instruction>{{op, kernels, {0, 1, 2}}}),
             std::move(views),
             {transpose(computed, order)},
             shape.size()});
  Tensor result = broadcast_to(computed, shape);
  set_origin({.kind = Origin::Kind::elementwise, .result = result, .args = std::move(operands), .op = op});
  return result;
}

}  // namespace

Tensor apply(Op op, Tensors operands) {
  const ElementType type = is_comparison(op) ? ElementType::boolean : operands.back().type();
  return elementwise(op, std::move(operands), type);
}

Tensor cast(const Tensor& x, ElementType type) {
  const ElementType held = x.graph().held_as(type);
  if (x.type() == held) return x;
  // 16-bit floats are converted only to and from the wider ones.
  const auto is_wide = [](ElementType each) { return is_floating(each) && !is_half(each); };
  const bool is_direct = is_wide(x.type()) || is_wide(held) || (!is_half(x.type()) && !is_half(held));
  return elementwise(Op::cast, {is_direct ? x : cast(x, ElementType::float64)}, held);
}

}  // namespace inloop::native
