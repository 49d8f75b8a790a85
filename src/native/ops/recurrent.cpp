// RNN, GRU and LSTM.
#include <algorithm>
#include <string>

#include "native/lower/node_reader.hpp"
#include "native/primitives/recurrent.hpp"

namespace inloop::native {
namespace {

using Kind = Recurrence::Kind;

/// The activations of every direction, in order.
std::vector<Gate> activations_of(NodeReader& node, std::size_t directions, const std::vector<Gate>& defaults) {
  const std::vector<float> alphas = node.reals("activation_alpha");
  const std::vector<float> betas = node.reals("activation_beta");
  const onnx::Attribute* names = node.attribute("activations", onnx::Attribute::Kind::strings);
  std::vector<Gate> gates;
  if (!names || names->strings.empty()) {
    for (std::size_t i = 0; i < directions; ++i) gates.insert(gates.end(), defaults.begin(), defaults.end());
    return gates;
  }
  std::size_t used = 0;
  for (const std::string_view given : names->strings) {
    const std::string name = lower_case(given);
    if (name == "hardsigmoid") {
      gates.push_back({Op::min, used < alphas.size() ? alphas[used] : 0.2F, used < betas.size() ? betas[used] : 0.5F});
      ++used;
    } else if (name == "sigmoid" || name == "tanh" || name == "relu") {
      gates.push_back({name == "sigmoid" ? Op::sigmoid : name == "tanh" ? Op::tanh : Op::relu});
    } else {
      fail("the activation ", quote(given), " is not supported");
    }
  }
  if (gates.size() < directions * defaults.size() || (used > 0 && alphas.size() > used)) {
    fail("the activations do not suit the layer");
  }
  return gates;
}

/// Sets the layer's input, which is computed for all times at once, and its recurrent weights and bias.
void project(NodeReader& node, Recurrence& layer, const Tensor& x, std::int64_t direction, const Dim& directions,
             const Dim& size, const Dim& width) {
  const auto own = [&](std::size_t input, const Dims& shape) {
    return index_axis(with_shape(node[input], concatenated({directions}, shape)), 0, direction);
  };
  const Dim& features = node.with_axes(1, 3).shape[2];
  layer.input = matmul(x, transpose(own(1, {width, features}), {1, 0}));
  layer.weights = transpose(own(2, {width, size}), {1, 0});
  if (layer.kind == Kind::lstm && node.optional(7)) layer.peepholes = own(7, {3 * size});
  if (!node.optional(3)) return;
  const Tensor biases = own(3, {2 * width});
  const Tensor recurrent_bias = slice(biases, 0, width, width);
  layer.input = layer.input + slice(biases, 0, 0, width);
  // Only a GRU that resets after its product tells the two biases apart.
  if (layer.kind == Kind::gru) {
    layer.bias = recurrent_bias;
  } else {
    layer.input = layer.input + recurrent_bias;
  }
}

Results recurrent(NodeReader& node, Kind kind, std::int64_t gate_count, const std::vector<Gate>& defaults) {
  for (const Tensor& input : {node[1], node[2], node.optional(3), node.optional(5)}) {
    if (input && input.type() != node.floating().type()) fail("expected ", node[0].type(), ", got ", input.type());
  }
  const bool batch_first = node.flag("layout");
  const std::string_view direction = node.string("direction", "forward");
  if (direction != "forward" && direction != "reverse" && direction != "bidirectional") {
    fail("the direction ", quote(direction), " is not valid");
  }
  const std::int64_t directions = direction == "bidirectional" ? 2 : 1;
  if (node[0].rank() != 3) throw ShapeError(text("expected 3 axes, got ", node[0]));
  const Tensor x = batch_first ? node[0] : transpose(node[0], {1, 0, 2});
  const Dim& batch = x.shape[0];
  const std::int64_t size = node.with_axes(2, 3).shape[2].value("the hidden size");
  if (size == 0 || node.integer("hidden_size", size) != size) fail("hidden_size does not suit the weights");
  const std::vector<Gate> gates = activations_of(node, directions, defaults);

  std::vector<Recurrence> layers;
  for (std::int64_t i = 0; i < directions; ++i) {
    const auto initial = [&](const Tensor& given) {
      if (!given) return broadcast_to(scalar_like(x, 0), {batch, size});
      const Dims shape = batch_first ? Dims{batch, directions, size} : Dims{directions, batch, size};
      return index_axis(with_shape(cast(given, x.type()), shape), batch_first ? 1 : 0, i);
    };
    Recurrence layer = {.kind = kind,
                        .reverse = i == 1 || direction == "reverse",
                        .hidden = initial(node.optional(5)),
                        .state = initial(kind == Kind::lstm ? node.optional(6) : Tensor{}),
                        .clip = node.real("clip", 0)};
    std::copy_n(&gates[i * defaults.size()], defaults.size(), layer.gates);
    if (node.optional(4)) layer.lengths = with_shape(cast(node[4], ElementType::int64), {batch});
    if (layer.lengths && !layer.lengths.is_constant()) node.graph().may_refuse_values = true;
    project(node, layer, x, i, directions, size, Dim(size) * gate_count);
    if (layer.peepholes) layer.peepholes = cast(layer.peepholes, x.type());
    layers.push_back(layer);
  }
  const Tensors results = recur(layers);
  const auto last = [&](std::size_t j) { return batch_first ? results[j] : transpose(results[j], {1, 0, 2}); };
  const Tensor& all = results[0];
  return Tensors{batch_first ? all : transpose(all, {1, 2, 0, 3}), last(1), kind == Kind::lstm ? last(2) : Tensor{}};
}

Results gru(NodeReader& node) {
  return recurrent(node, node.flag("linear_before_reset") ? Kind::gru : Kind::gru_reset_first, 3,
                   {{Op::sigmoid}, {Op::tanh}});
}

Results lstm(NodeReader& node) {
  if (node.flag("input_forget")) fail("input_forget is not supported");
  return recurrent(node, Kind::lstm, 4, {{Op::sigmoid}, {Op::tanh}, {Op::tanh}});
}

const Operators operators = {
    {"GRU", gru},
    {"LSTM", lstm},
    {"RNN", [](NodeReader& node) { return recurrent(node, Kind::rnn, 1, {{Op::tanh}}); }},
};

}  // namespace
}  // namespace inloop::native
