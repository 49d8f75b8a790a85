// QuantizeLinear and DequantizeLinear. The layers between them run in float32.
#include "core/element.hpp"
#include "native/limits.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

/// A scale or a zero point, so that it broadcasts against x: one value, one for each position of an axis, or one for
/// each block along it.
Tensor spread(NodeReader& node, const Tensor& values, const Tensor& x) {
  const std::int64_t block = node.integer("block_size", 0);
  const std::int64_t given_axis = node.integer("axis", 1);
  if (block < 0 || block > limits::elements) fail("block_size is not valid");
  if (values.size() == 1 && values.rank() <= 1) return reshape(values, {});
  const std::size_t axis = resolve_axis(given_axis, x.rank());
  if (block == 0) {
    Tensor line = with_shape(values, {x.shape[axis]});
    while (line.rank() < x.rank() - axis) line = insert_axis(line, 1);
    return line;
  }
  Dims shape = x.shape;
  shape[axis] = ceil_div(shape[axis], block);
  const Tensor repeated = insert_axis(with_shape(values, shape), axis + 1, block);
  shape[axis] = shape[axis] * block;
  return slice(reshape(repeated, node.graph().require_shape(shape)), axis, 0, x.shape[axis]);
}

/// A division in 16 bits would round otherwise.
const Tensor& scale_of(NodeReader& node) {
  const Tensor& scale = node[1];
  if (scale.type() != node.graph().held_as(ElementType::float32)) {
    fail("a scale of ", scale.type(), " is not supported");
  }
  return scale;
}

/// `x / scale`, rounded, shifted by `zero` and saturated.
Tensor quantized(const Tensor& x, const Tensor& scale, const Tensor& zero, ElementType type) {
  if (type != ElementType::int8 && type != ElementType::uint8) fail("quantising to ", type, " is not supported");
  const Tensor steps = apply(Op::round, x / scale);
  const Tensor shifted = zero ? steps + cast(zero, x.type()) : steps;
  const Tensor levels = type == ElementType::int8 ? clip(shifted, INT8_MIN, INT8_MAX) : clip(shifted, 0, UINT8_MAX);
  Tensor result = cast(levels, type);
  set_origin({.kind = Origin::Kind::quantization, .result = result, .args = {levels}});
  return result;
}

Results quantize(NodeReader& node) {
  node.ignore({"saturate"});  // It applies to 8-bit floats.
  const std::int64_t precision = node.integer("precision", 0);
  if (precision != 0 && precision != static_cast<std::int64_t>(ElementType::float32)) {
    fail("this precision is not supported");
  }
  const Tensor& scale = scale_of(node);
  const Tensor x = cast(node[0], scale.type());
  const Tensor zero = node.optional(2);
  const std::int64_t asked = node.integer("output_dtype", 0);
  const auto type = static_cast<std::int64_t>(zero ? zero.type() : ElementType::uint8);
  if (asked < 0 || asked > UINT8_MAX || (zero && asked != 0 && asked != type)) fail("output_dtype is not valid");
  return quantized(x, spread(node, scale, x), zero ? spread(node, zero, x) : zero,
                   static_cast<ElementType>(asked != 0 ? asked : type));
}

Results dequantize(NodeReader& node) {
  const Tensor& x = node[0];
  if (is_floating(x.type())) fail("expected integers, got ", x);
  const Tensor& scale = scale_of(node);
  const std::int64_t asked = node.integer("output_dtype", 0);
  if (asked != 0 && asked != static_cast<std::int64_t>(ElementType::float32)) {
    fail("this output_dtype is not supported");
  }
  // Values that have just been quantised are still at hand as floats.
  const Origin* const origin = origin_of(x, Origin::Kind::quantization);
  const Tensor levels = cast(origin ? origin->args[0] : x, scale.type());
  const Tensor zero = node.optional(2);
  return (zero ? levels - cast(spread(node, zero, x), scale.type()) : levels) * spread(node, scale, x);
}

const Operators operators = {{"DequantizeLinear", dequantize}, {"QuantizeLinear", quantize}};

}  // namespace
}  // namespace inloop::native
