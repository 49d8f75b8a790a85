// Keras's activations, as functions and as layers.
#include <cmath>

#include "formats/keras/call.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

Tensor leaky(const Tensor& x, double slope) {
  return unary("LeakyRelu", x, Attributes().real("alpha", static_cast<float>(slope)));
}

Tensor above(const Tensor& x, double threshold) {
  return where(binary("Greater", x, like(x, threshold)), x, like(x, 0));
}

Tensor function(const std::string& name, const Tensor& x, const Version& version) {
  static const std::map<std::string, std::string_view> plain = {{"relu", "Relu"},
                                                                {"elu", "Elu"},
                                                                {"selu", "Selu"},
                                                                {"sigmoid", "Sigmoid"},
                                                                {"tanh", "Tanh"},
                                                                {"softplus", "Softplus"},
                                                                {"softmax", "Softmax"},
                                                                {"softmax_v2", "Softmax"},
                                                                {"softsign", "Softsign"},
                                                                {"exponential", "Exp"},
                                                                {"log_softmax", "LogSoftmax"},
                                                                {"log_softmax_v2", "LogSoftmax"}};
  if (plain.contains(name)) return unary(plain.at(name), x);
  if (name == "linear") return x;
  if (name == "relu6") return clip(x, 0, 6);
  if (name == "leaky_relu") return leaky(x, 0.2);
  if (name == "hard_sigmoid") return unary("HardSigmoid", x, Attributes().real("alpha", hard_slope(version)));
  if (name == "swish" || name == "silu") return x * unary("Sigmoid", x);
  // Before a release had one of these, its name was that of a user's own function.
  const bool is_third = version.major >= 3;
  if (name == "gelu" && (is_third || version.minor >= 4)) return gelu(x, false);
  if (name == "mish" && (is_third || version.minor >= 12)) return x * unary("Tanh", unary("Softplus", x));
  if ((name == "hard_silu" || name == "hard_swish") && is_third) return unary("HardSwish", x);
  if (name == "hard_tanh" && is_third) return clip(x, -1, 1);
  if (name == "log_sigmoid" && is_third) return unary("Neg", unary("Softplus", unary("Neg", x)));
  fail("the activation ", quote(name), " is not supported, or its code is not in the file");
}

Outputs rectifier(Call& call) {
  const Signal input = call.input();
  const Tensor& x = input.x;
  const double threshold = call.real("threshold", 0);
  const double slope = call.real("negative_slope", 0);
  if (threshold == 0 && slope != 0 && !call.setting("max_value")) return input.with(leaky(x, slope));
  Tensor y = threshold == 0 ? unary("Relu", x) : above(x, threshold);
  if (call.setting("max_value")) y = clip(y, 0, call.real("max_value"));
  return input.with(slope == 0 ? y : y - (like(x, slope) * unary("Relu", like(x, threshold) - x)));
}

Outputs parametric(Call& call) {
  const Signal input = call.input();
  Dims shape(input.x.shape.begin() + 1, input.x.shape.end());
  for (const std::int64_t axis : call.setting("shared_axes") ? call.integers("shared_axes", 0) : Dims()) {
    if (axis < 1 || axis > std::ssize(shape)) fail("the axis ", axis, " cannot be shared");
    shape[axis - 1] = 1;
  }
  return input.with(call.graph.emit("PRelu", {input.x, call.weight("alpha", shape)}, input.x.type, input.x.shape));
}

Outputs softmax_layer(Call& call) {
  const Signal input = call.input();
  const std::int64_t axis = call.integer("axis", -1);
  const bool takes_mask = call.version.major >= 3 || call.version.minor >= 4;
  if (!takes_mask || !input.sure_mask()) return input.with(softmax(input.x, axis));
  const Tensor kept = cast(input.mask, ElementType::boolean);
  const Tensor y = softmax(where(kept, input.x, like(input.x, -1e9)), axis);
  return input.with(call.version.is_since(10) ? where(kept, y, like(y, 0)) : y);
}

template <Tensor (*Compute)(Call&, const Tensor&)>
Outputs keeping_mask(Call& call) {
  const Signal input = call.input();
  return input.with(Compute(call, input.x));
}

Tensor named(Call& call, const Tensor& x) { return call.activated(x); }
Tensor leaky_layer(Call& call, const Tensor& x) {
  return leaky(x, call.real("negative_slope", call.real("alpha", 0.3)));
}
Tensor thresholded(Call& call, const Tensor& x) { return above(x, call.real("theta", 1)); }
Tensor exponential_linear(Call& call, const Tensor& x) {
  return unary("Elu", x, Attributes().real("alpha", static_cast<float>(call.real("alpha", 1))));
}

const Layers layers = {
    {"Activation", keeping_mask<named>},
    {"LeakyReLU", keeping_mask<leaky_layer>},
    {"ThresholdedReLU", keeping_mask<thresholded>},
    {"ELU", keeping_mask<exponential_linear>},
    {"ReLU", rectifier},
    {"PReLU", parametric},
    {"Softmax", softmax_layer},
};

}  // namespace

float hard_slope(const Version& version) { return version.major >= 3 ? 1.0F / 6 : 0.2F; }

Tensor softmax(const Tensor& x, std::int64_t axis) {
  return unary("Softmax", x, Attributes().integer("axis", x.axis(axis)));
}

std::string function_name(const Json& activation) {
  if (activation.kind == Json::Kind::string) return activation.string;
  const std::string& module = activation.optional("module").string;
  const bool is_known = module.starts_with("keras.") || module.starts_with("tensorflow.");
  const std::string& name = activation.optional("config").string;
  if (activation["class_name"].string != "function" || !is_known) {
    fail("the code of the activation ", quote(name.empty() ? activation["class_name"].string : name),
         " is not in the file");
  }
  return name;
}

Tensor Call::activated(const Tensor& x) {
  const Json* const given = setting("activation");
  if (!given) return x;
  if (given->optional("config").kind != Json::Kind::object || (*given)["class_name"].string == "__lambda__") {
    return function(function_name(*given), x, version);
  }
  Layer own(*given);
  const Signals results = inner(own, {{x}}).run();
  if (!own.weights.empty() || !own.parts.empty()) fail("an activation that has weights is not supported");
  return results[0].x;
}

}  // namespace inloop::formats::keras
