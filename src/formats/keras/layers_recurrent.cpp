// Keras's recurrent layers, as ONNX's.
#include <algorithm>

#include "formats/keras/call.hpp"

namespace inloop::formats::keras {
namespace {

using namespace graph;

Attributes with_activations(Call& call, std::string_view op, Attributes attributes) {
  static const std::map<std::string, std::string_view> known = {
      {"sigmoid", "Sigmoid"},   {"tanh", "Tanh"}, {"relu", "Relu"},     {"softsign", "Softsign"},
      {"softplus", "Softplus"}, {"elu", "Elu"},   {"linear", "Affine"}, {"hard_sigmoid", "HardSigmoid"}};
  std::vector<const char*> keys(op == "LSTM" ? 2 : 1, "activation");
  if (op != "RNN") keys.insert(keys.begin(), "recurrent_activation");
  std::vector<std::string_view> names;
  std::vector<float> alphas;
  std::vector<float> betas;
  for (const char* const key : keys) {
    const std::string name = call.setting(key) ? function_name(*call.setting(key)) : "linear";
    if (!known.contains(name)) fail("the activation ", quote(name), " is not supported in a recurrent layer");
    names.push_back(known.at(name));
    const bool is_hard = name == "hard_sigmoid";
    if (is_hard || name == "linear" || name == "elu") alphas.push_back(is_hard ? hard_slope(call.version) : 1);
    if (is_hard || name == "linear") betas.push_back(is_hard ? 0.5F : 0);
  }
  if (!alphas.empty()) attributes.reals("activation_alpha", alphas);
  if (!betas.empty()) attributes.reals("activation_beta", betas);
  return attributes.strings("activations", names);
}

/// The kernel, the recurrent kernel and the two biases. Keras has an LSTM's output gate last, and ONNX second.
Tensors weights_of(Call& call, std::string_view op, std::int64_t features, std::int64_t units, bool has_two_biases) {
  const Dims order = op == "LSTM" ? Dims{0, 3, 1, 2} : op == "GRU" ? Dims{0, 1, 2} : Dims{0};
  const std::int64_t width = std::ssize(order) * units;
  const auto gates = [&](const Tensor& all) {
    Tensors parts;
    for (const std::int64_t gate : order) parts.push_back(slice(all, -1, gate * units, (gate + 1) * units));
    return concat(parts, -1);
  };
  Tensors weights;
  weights.push_back(gates(call.weight("kernel", {features, width}, "cell")));
  weights.push_back(gates(call.weight("recurrent_kernel", {units, width}, "cell")));
  for (Tensor& each : weights) each = unsqueeze(transpose(each, {1, 0}), 0);
  if (!call.flag("use_bias", true)) return weights.emplace_back(), weights;
  const Tensor bias = gates(call.weight("bias", has_two_biases ? Dims{2, width} : Dims{width}, "cell"));
  weights.push_back(reshape(has_two_biases ? bias : pad(bias, {0, width}), Dims{1, 2 * width}));
  return weights;
}

/// For each row, the steps at these positions.
Tensor steps_at(const Tensor& x, const Tensor& positions) {
  Dims shape = x.shape;
  shape[1] = positions.shape[1];
  const Tensor spread = expand(unsqueeze(positions, -1), x.graph->integers({1, 1, x.shape[2]}));
  return x.graph->emit("GatherElements", {x, spread}, x.type, shape, Attributes().integer("axis", 1));
}

/// Keras skips a masked step. So those that are kept are moved to the front, and ONNX is told how many they are.
struct Packing {
  explicit Packing(const Tensor& mask) {
    const Tensor ones = cast(mask, ElementType::int64);
    so_far = mask.graph->emit("CumSum", {ones, like(ones, 1)}, ones.type, ones.shape);
    lengths = cast(reduce("Sum", ones, {1}, false), ElementType::int32);
    const Tensor count = at(shape_of(mask), 0, 1);
    const Tensor is_earlier = binary("LessOrEqual", unsqueeze(so_far, 1), unsqueeze(positions(count), -1));
    sources = binary("Min", reduce("Sum", cast(is_earlier, ones.type), {2}, false), count - like(count, 1));
    sources.shape = mask.shape;
  }

  Tensor so_far;  ///< At each step, how many have been kept.
  Tensor lengths;
  Tensor sources;
};

/// The output, and then the states. A sequence is in the order in which it was gone through.
Tensors recur(Call& call, const Signal& input, const Signals& initial, bool goes_backwards, bool zeroes_masked) {
  const std::string op = call.layer.kind == "SimpleRNN" ? "RNN" : call.layer.kind;
  const std::int64_t units = call.integer("units");
  const bool resets_after = op == "GRU" && call.flag("reset_after");
  const std::size_t states = op == "LSTM" ? 2 : 1;
  Tensor x = input.x;
  Tensor mask = input.sure_mask();
  if (x.rank() != 3 || (mask && mask.rank() != 2)) {
    fail("it cannot take a tensor of ", to_text(x.shape), " or its mask");
  }
  if (!initial.empty() && (mask || initial.size() != states)) {
    fail("these initial states, or a mask with them, are not supported");
  }
  const auto reversed = [](const Tensor& all) { return reverse(all, 1); };
  if (goes_backwards) x = reversed(x);
  if (mask) mask = cast(goes_backwards ? reversed(mask) : mask, ElementType::boolean);
  const std::optional<Packing> packing = mask ? std::optional(Packing(mask)) : std::nullopt;

  Tensors given = weights_of(call, op, x.shape[2], units, resets_after);
  given.insert(given.begin(), transpose(packing ? steps_at(x, packing->sources) : x, {1, 0, 2}));
  given.push_back(packing ? packing->lengths : Tensor());
  for (const Signal& state : initial) given.push_back(unsqueeze(call.typed(state).x, 0));
  Tensors results(1 + states, {.type = x.type, .shape = {1, x.shape[0], units}});
  results[0].shape.insert(results[0].shape.begin(), x.shape[1]);
  Attributes attributes = Attributes().integer("hidden_size", units);
  if (resets_after) attributes.integer("linear_before_reset", 1);
  results = call.graph.emit_many(op, given, results, with_activations(call, op, attributes));

  for (Tensor& each : results) each = squeeze(each, -3);
  // For a length of 0, ONNX Runtime leaves an RNN's state unwritten.
  if (packing && op == "RNN") results[1] = where(any(mask, {1}, true), results[1], like(x, 0));
  const bool gives_all = call.flag("return_sequences");
  Tensor& y = results[0];
  y = gives_all ? transpose(y, {1, 0, 2}) : results[1];
  // A masked step repeats the output before it, or else gives zeros.
  if (packing && gives_all) y = steps_at(pad(y, {0, 0, 1, 0, 0, 0}), packing->so_far);
  if (packing && zeroes_masked) y = where(unsqueeze(gives_all ? mask : at(mask, 1, -1), -1), y, like(y, 0));
  if (!call.flag("return_state")) results.resize(1);
  return results;
}

/// Keras 2 lists the initial states after the input.
std::pair<Signal, Signals> input_and_states(Call& call) {
  Signals states = call.inputs();
  const Signal input = states.front();
  states.erase(states.begin());
  for (const Signal& state : call.argument(1, "initial_state").signals) states.push_back(state);
  return {input, states};
}

Signal output_of(const Call& call, const Signal& input, const Tensor& y) {
  return y.rank() == 3 ? as_sequence(call, input, y) : Signal{y};
}

Outputs recurrent(Call& call) {
  const auto [input, initial] = input_and_states(call);
  // Bidirectional overrules the two settings.
  const Argument direction = call.argument(SIZE_MAX, "is backward part");
  const bool goes_backwards = call.flag("go_backwards") != (direction.value && direction.value->number != 0);
  const bool zeroes = call.flag("zero_output_for_mask");
  // The Keras that stood apart from TensorFlow gives no zeros there.
  const bool is_overruled = direction.value && !call.version.is_standalone;
  Signals results;
  for (const Tensor& each :
       recur(call, input, initial, goes_backwards, is_overruled ? call.flag("return_sequences") : zeroes)) {
    results.push_back(output_of(call, input, each));
  }
  return results;
}

Outputs bidirectional(Call& call) {
  const auto [input, initial] = input_and_states(call);
  call.setting("layer");
  const bool is_copy = !call.setting("backward_layer");
  const auto half = initial.begin() + (std::ssize(initial) / 2);
  std::vector<Signals> sides;
  for (Layer& part : call.layer.parts) {
    const bool is_second = !sides.empty();
    if (part.kind != "LSTM" && part.kind != "GRU" && part.kind != "SimpleRNN") {
      fail(quote(part.kind), " is not supported here");
    }
    const Json turns{.kind = Json::Kind::number, .number = is_second && is_copy ? 1.0F : 0.0F};
    const Signals own = is_second ? Signals(half, initial.end()) : Signals(initial.begin(), half);
    sides.push_back(
        Call(call.graph, call.version, part, {{{{input}}, {own}}, {{"is backward part", {.value = &turns}}}}).run());
  }
  const Tensor& first = sides[0][0].x;
  const Tensor second = first.rank() == 3 ? reverse(sides[1][0].x, 1) : sides[1][0].x;
  const std::string mode = call.string("merge_mode", call.layer.config.find("merge_mode") ? "" : "concat");
  const Tensors merged = mode.empty()       ? Tensors{first, second}
                         : mode == "concat" ? Tensors{concat({first, second}, -1)}
                         : mode == "sum"    ? Tensors{first + second}
                         : mode == "mul"    ? Tensors{first * second}
                         : mode == "ave"    ? Tensors{(first + second) / like(first, 2)}
                                            : Tensors();
  if (merged.empty()) fail("the merge_mode ", quote(mode), " is not supported");
  Signals results;
  for (const Tensor& each : merged) results.push_back(output_of(call, input, each));
  for (const Signals& side : sides) results.insert(results.end(), side.begin() + 1, side.end());
  return results;
}

const Layers layers = {{"LSTM GRU SimpleRNN", recurrent}, {"Bidirectional", bidirectional}};

}  // namespace
}  // namespace inloop::formats::keras
