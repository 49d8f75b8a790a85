// The layers of lwtnn's files. A matrix has a row for each output.
#include "formats/lwtnn_layers.hpp"

#include "formats/graph/windows.hpp"
#include "formats/numbers.hpp"

namespace inloop::formats::lwtnn {
namespace {

using namespace graph;

/// The "legacy" ones differ only in how lwtnn computes them.
std::string function_of(const Json& activation) {
  const std::string& name = activation.kind == Json::Kind::object ? activation["function"].string : activation.string;
  return name.ends_with("_legacy") ? name.substr(0, name.rfind('_')) : name;
}

Tensor activated(const Json& activation, const Tensor& x) {
  static const std::map<std::string, std::string_view> plain = {{"sigmoid", "Sigmoid"},          {"rectified", "Relu"},
                                                                {"softmax", "Softmax"},          {"tanh", "Tanh"},
                                                                {"hard_sigmoid", "HardSigmoid"}, {"abs", "Abs"}};
  const std::string name = function_of(activation);
  if (name == "linear") return x;
  if (plain.contains(name)) return unary(plain.at(name), x);
  if (name != "elu" && name != "leakyrelu" && name != "swish") {
    fail("the activation ", quote(name), " is not supported");
  }
  const double alpha = name == "elu" && activation.kind != Json::Kind::object ? 1 : real_of(activation["alpha"]);
  if (name == "swish") return x * unary("Sigmoid", alpha == 1 ? x : x * like(x, alpha));
  return unary(name == "elu" ? "Elu" : "LeakyRelu", x, Attributes().real("alpha", static_cast<float>(alpha)));
}

Tensor list_of(const Json& given, const Tensor& x) { return x.graph->numbers(x.type, reals_of(given)); }

Tensor matrix_of(const Json& given, const Tensor& x, std::int64_t columns) {
  const Tensor flat = list_of(given, x);
  if (columns <= 0 || flat.shape[0] == 0 || flat.shape[0] % columns != 0) {
    fail("the file is corrupt: ", flat.shape[0], " weights are no matrix for ", columns, " inputs");
  }
  return reshape(flat, Dims{flat.shape[0] / columns, columns});
}

/// One for each of the last axis of `x`.
Tensor row_of(const Json& given, const Tensor& x) {
  Tensor row = list_of(given, x);
  x.graph->same(row.shape[0], x.shape.back());
  return row;
}

/// Either part may be empty.
Tensor affine(const Json& layer, Tensor x) {
  if (!reals_of(layer["weights"]).empty()) {
    x = matmul(x, transpose(matrix_of(layer["weights"], x, x.shape.back()), {1, 0}));
  }
  return reals_of(layer["bias"]).empty() ? x : x + row_of(layer["bias"], x);
}

/// `gates` are the components in ONNX's order.
Signal recur(const Json& layer, const Tensor& x, std::string_view op, const std::vector<std::string_view>& gates) {
  static const std::map<std::string, std::string_view> names = {
      {"sigmoid", "Sigmoid"}, {"tanh", "Tanh"}, {"rectified", "Relu"}, {"hard_sigmoid", "HardSigmoid"}};
  const auto name_of = [&](std::string_view key) {
    const std::string name = function_of(layer[key]);
    if (!names.contains(name)) fail("the activation ", quote(name), " is not supported in a recurrent layer");
    return names.at(name);
  };
  std::vector<std::string_view> activations(op == "LSTM" ? 2 : 1, name_of("activation"));
  if (op != "RNN") activations.insert(activations.begin(), name_of("inner_activation"));
  const std::int64_t size = std::ssize(reals_of(layer["components"][gates[0]]["bias"]));
  Tensors weights;
  Tensors feedback;
  Tensors biases;
  for (const std::string_view gate : gates) {
    const Json& part = layer["components"][gate];
    weights.push_back(reshape(list_of(part["weights"], x), Dims{1, size, x.shape.back()}));
    feedback.push_back(reshape(list_of(part["U"], x), Dims{1, size, size}));
    biases.push_back(reshape(list_of(part["bias"], x), Dims{1, size}));
  }
  const Tensor bias = concat(biases, 1);
  const Tensors results = x.graph->emit_many(
      op, {transpose(x, {1, 0, 2}), concat(weights, 1), concat(feedback, 1), concat({bias, zeros_like(bias)}, 1)},
      {{.type = x.type, .shape = {x.shape[1], 1, x.shape[0], size}}, {.type = x.type, .shape = {1, x.shape[0], size}}},
      Attributes().integer("hidden_size", size).strings("activations", activations));
  return {squeeze(results[1], 0), transpose(squeeze(results[0], 1), {1, 0, 2})};
}

/// Each replaces one feature by its row. A feature that is no whole number is an error, as one out of range is.
Tensor embedded(const Json& layer, Tensor x) {
  for (const Json& each : layer["sublayers"].items) {
    const auto place = static_cast<std::int64_t>(whole_number(real_of(each["index"]), "an embedding's index"));
    const auto width = static_cast<std::int64_t>(whole_number(real_of(each["n_out"]), "an embedding's size"));
    if (place >= x.shape.back() || width == 0) fail("the file is corrupt: an embedding does not suit its input");
    const Tensor table =
        transpose(matrix_of(each["weights"], x, std::ssize(reals_of(each["weights"])) / width), {1, 0});
    const Tensor code = at(x, -1, place);
    const Tensor rows =
        gather(table, refusing_negatives(where(binary("Equal", unary("Floor", code), code), code, like(code, -1))), 0);
    x = concat({slice(x, -1, 0, place), rows, slice(x, -1, place + 1, INT64_MAX)}, -1);
  }
  return x;
}

Tensor convolved(const Json& layer, const Tensor& x) {
  const Tensor bias = list_of(layer["bias"], x);
  const Tensor flat = matrix_of(layer["weights"], x, bias.shape[0] * x.shape.back());
  const auto dilation = static_cast<std::int64_t>(whole_number(real_of(layer["dilation_rate"]), "a dilation"));
  const std::int64_t total = (flat.shape[0] - 1) * dilation;
  const std::string& padding = layer["padding"].string;
  // lwtnn puts an odd pad at the start, where Keras has it at the end; and takes a softmax along the sequence.
  if ((padding == "same" ? total % 2 != 0 : padding != "valid" && padding != "causal") ||
      function_of(layer["activation"]) == "softmax") {
    fail("a convolution with the padding ", quote(padding), " and this window or activation is not supported");
  }
  const Dims widths = padding == "valid" ? Dims() : padding == "same" ? Dims{total / 2, total / 2} : Dims{total, 0};
  const Tensor kernel = transpose(reshape(flat, Dims{bias.shape[0], x.shape.back(), flat.shape[0]}), {2, 1, 0});
  return activated(layer["activation"], convolve(x, kernel, {{1}, {dilation}, false, widths}) + bias);
}

}  // namespace

const Tensor& Signal::vector() const {
  if (!last) fail("a sequence goes where a vector is needed");
  return last;
}

const Tensor& Signal::sequence() const {
  if (!all) fail("a vector goes where a sequence is needed");
  return all;
}

double real_of(const Json& value) {
  if (value.kind == Json::Kind::string) return parse_number<double>(value.string, quote(value.key));
  if (value.kind != Json::Kind::number) fail(quote(value.key), " must be a number");
  return value.exact_number;
}

std::vector<double> reals_of(const Json& list) {
  if (list.kind != Json::Kind::list || (!list.items.empty() && !list.exact.empty())) {
    fail(quote(list.key), " must be a list of numbers");
  }
  std::vector<double> values = list.exact;
  for (const Json& item : list.items) values.push_back(real_of(item));
  return values;
}

bool takes_a_sequence(const Json& layer) {
  const std::string& kind = layer["architecture"].string;
  return kind == "lstm" || kind == "gru" || kind == "simplernn" || kind == "embedding";
}

Tensor plain_layer(const Json& layer, const Tensor& x) {
  const std::string& kind = layer["architecture"].string;
  if (kind == "dense") return activated(layer["activation"], affine(layer, x));
  if (kind == "normalization") return (x + row_of(layer["bias"], x)) * row_of(layer["weights"], x);
  if (kind == "highway") {
    const Tensor share = unary("Sigmoid", affine(layer["components"]["carry"], x));
    return (share * activated(layer["activation"], affine(layer["components"]["t"], x))) + ((like(x, 1) - share) * x);
  }
  if (kind != "maxout" || layer["sublayers"].items.empty()) {
    fail("a layer of the architecture ", quote(kind), " is not supported here");
  }
  Tensor most;
  for (const Json& each : layer["sublayers"].items) {
    most = most ? binary("Max", most, affine(each, x)) : affine(each, x);
  }
  return most;
}

Signal recurrent_layer(const Json& layer, const Tensor& x) {
  const std::string& kind = layer["architecture"].string;
  if (kind == "lstm") return recur(layer, x, "LSTM", {"i", "o", "f", "c"});
  if (kind == "gru") return recur(layer, x, "GRU", {"z", "r", "h"});
  if (kind == "simplernn") return recur(layer, x, "RNN", {"h"});
  if (kind != "embedding" && kind != "conv1d") {
    fail("a layer of the architecture ", quote(kind), " is not supported here");
  }
  const Tensor all = kind == "embedding" ? embedded(layer, x) : convolved(layer, x);
  return {at(pad(all, {0, 0, 1, 0, 0, 0}), 1, -1), all};
}

}  // namespace inloop::formats::lwtnn
