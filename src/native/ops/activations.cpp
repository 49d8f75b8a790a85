// Activation functions.
#include <cmath>

#include "core/element.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

Tensor hard_sigmoid(const Tensor& x, double alpha, double beta) { return clip(x * alpha + beta, 0, 1); }

Tensor elu(const Tensor& x, double alpha) {
  const Tensor unit = apply(Op::elu, x);
  return alpha == 1 ? unit : apply(Op::prelu, unit, alpha);
}

/// x times a gate that is 0 at minus infinity, where the product's limit is 0 too.
Tensor gated(const Tensor& x, const Tensor& gate) { return apply(Op::max, x, -1e30) * gate; }

Results celu(NodeReader& node) {
  const Tensor& x = node.floating();
  const float alpha = node.real("alpha", 1);
  if (!(alpha > 0)) fail("an alpha that is not positive is not supported");
  return alpha == 1 ? elu(x, 1) : where(apply(Op::less, x, 0), elu(x / alpha, 1) * alpha, x);
}

Results gelu(NodeReader& node) {
  const std::string_view form = node.string("approximate", "none");
  if (form != "none" && form != "tanh") fail("the approximation ", quote(form), " is not supported");
  return apply(form == "none" ? Op::gelu : Op::gelu_tanh, node[0]);
}

Results shrink(NodeReader& node) {
  const Tensor x = is_floating(node[0].type()) ? node[0] : cast(node[0], ElementType::float64);
  const float bias = node.real("bias", 0);
  const float lambda = node.real("lambd", 0.5);
  const Tensor upper = where(apply(Op::less_equal, x, lambda), 0, x - bias);
  return cast(where(apply(Op::less, x, -lambda), x + bias, upper), node[0].type());
}

Results softsign(NodeReader& node) {
  const Tensor x = clip(node.floating(), -1e30, 1e30);
  return x / (apply(Op::abs, x) + 1);
}

Results swish(NodeReader& node) {
  const Tensor& x = node.floating();
  const float alpha = node.real("alpha", 1);
  return alpha == 1 ? apply(Op::silu, x) : x * apply(Op::sigmoid, x * alpha);
}

/// Applies a function of rows along the node's axis. Before opset 13, a row is all the axes from that one on.
template <class Function>
Results along_axis(NodeReader& node, const Function& function) {
  const Tensor& x = node.floating();
  const std::size_t axis = node.axis(x.rank(), node.opset() >= 13 ? -1 : 1);
  if (node.opset() >= 13) return move_axis(function(move_axis(x, axis, x.rank() - 1)), x.rank() - 1, axis);
  return reshape(function(reshape(x, concatenated(part(x.shape, 0, axis), {product(part(x.shape, axis))}))), x.shape);
}

Tensor hardmax(const Tensor& x) {
  // One more value, which never wins, gives an empty row an extreme.
  Dims after(x.rank(), 0);
  after.back() = 1;
  const Tensor best = arg_extreme(pad(x, Dims(x.rank(), 0), after, scalar_like(x, -INFINITY)), true, false);
  return cast(apply(Op::equal, insert_axis(best, x.rank() - 1), iota(x.graph(), x.shape.back())), x.type());
}

const Operators operators = {
    {"Celu", celu},
    {"Elu", [](NodeReader& node) -> Results { return elu(node[0], node.real("alpha", 1)); }},
    {"Gelu", gelu},
    {"HardSigmoid",
     [](NodeReader& node) -> Results {
       return hard_sigmoid(node.floating(), node.real("alpha", 0.2F), node.real("beta", 0.5));
     }},
    {"HardSwish",
     [](NodeReader& node) -> Results { return gated(node[0], hard_sigmoid(node.floating(), 1.0 / 6, 0.5)); }},
    {"Hardmax", [](NodeReader& node) { return along_axis(node, hardmax); }},
    {"LeakyRelu",
     [](NodeReader& node) -> Results { return apply(Op::prelu, node.floating(), node.real("alpha", 0.01F)); }},
    {"LogSoftmax", [](NodeReader& node) { return along_axis(node, [](const Tensor& x) { return softmax(x, true); }); }},
    {"Mish", [](NodeReader& node) -> Results { return apply(Op::mish, node[0]); }},
    {"PRelu", [](NodeReader& node) -> Results { return apply(Op::prelu, node[0], node[1]); }},
    {"Relu", [](NodeReader& node) -> Results { return apply(Op::relu, node[0]); }},
    {"Selu",
     [](NodeReader& node) -> Results {
       return elu(node[0], node.real("alpha", 1.67326319F)) * node.real("gamma", 1.05070102F);
     }},
    {"Shrink", shrink},
    {"Sigmoid", [](NodeReader& node) -> Results { return apply(Op::sigmoid, node[0]); }},
    {"Softmax", [](NodeReader& node) { return along_axis(node, [](const Tensor& x) { return softmax(x); }); }},
    {"Softplus", [](NodeReader& node) -> Results { return apply(Op::softplus, node[0]); }},
    {"Softsign", softsign},
    {"Swish", swish},
    {"Tanh", [](NodeReader& node) -> Results { return apply(Op::tanh, node[0]); }},
    {"ThresholdedRelu",
     [](NodeReader& node) -> Results {
       return where(apply(Op::less_equal, node.floating(), node.real("alpha", 1)), 0, node[0]);
     }},
};

}  // namespace
}  // namespace inloop::native
