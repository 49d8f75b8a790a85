// TMVA's Fisher, LD, and DL with dense layers.
#include <cmath>

#include "formats/limits.hpp"
#include "formats/tmva.hpp"

namespace inloop::formats::tmva {
namespace {

std::vector<float> matrix_of(const Element& layer, std::string_view name, std::size_t count) {
  return parse_numbers<float>(layer.child(name).content, count, text("the ", name, " of a layer"));
}

Value activated(Builder& graph, int function, const Value& x) {
  // The last is an approximation of tanh to float32's precision.
  constexpr std::array<std::string_view, 8> names = {"Identity", "Relu",     "Sigmoid", "Tanh",
                                                     "Abs",      "Softsign", "",        "Tanh"};
  if (function < 0 || function >= std::ssize(names)) fail("the activation function ", function, " is not supported");
  if (!names[function].empty()) return graph.op(names[function], {x});
  return graph.op("Exp", {graph.op("Neg", {graph.op("Mul", {x, x})})});
}

Value normalised(Builder& graph, const Element& layer, const Value& x, std::size_t width) {
  std::vector<float> scales = matrix_of(layer, "Gamma", width);
  const std::vector<float> variances = matrix_of(layer, "Training-variance", width);
  for (std::size_t i = 0; i < width; ++i) scales[i] /= std::sqrt(variances[i] + layer.number<float>("Epsilon"));
  const Value centred = graph.op("Sub", {x, graph.list(matrix_of(layer, "Training-mu", width))});
  return graph.op("Add", {graph.op("Mul", {centred, graph.list(scales)}), graph.list(matrix_of(layer, "Beta", width))});
}

}  // namespace

Response linear(Builder& graph, const Setup& setup, const Value& x) {
  const Element& all = setup.root.child("Weights");
  const std::vector<const Element*> given = all.children("Coefficient");
  const std::size_t count = setup.variables.size();
  const std::size_t outputs = all.find("NOut") ? all.number<std::size_t>("NOut") : 1;
  if (setup.analysis == Analysis::multiclass || (outputs != 1 && setup.analysis != Analysis::regression) ||
      outputs > given.size() || given.empty() || given.size() != outputs * (count + 1)) {
    fail("the file is corrupt: its ", given.size(), " coefficients do not fit its variables and targets");
  }
  // The first row is the constant term.
  std::vector<double> weights(given.size(), std::nan(""));
  for (const Element* const each : given) {
    const auto row = each->number<std::size_t>(each->find("Index") ? "Index" : "IndexCoeff");
    const std::size_t column = each->find("IndexOut") ? each->number<std::size_t>("IndexOut") : 0;
    if (row > count || column >= outputs) fail("the file is corrupt: a coefficient has no place");
    weights[(row * outputs) + column] = each->number<double>("Value");
  }
  if (!std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); })) {
    fail("some coefficients are missing or not finite, as after a training that failed");
  }
  const auto rest = weights.begin() + static_cast<std::ptrdiff_t>(outputs);
  const Value sums = graph.op("MatMul", {graph.cast(x, ElementType::float64),
                                         graph.constant(std::vector(rest, weights.end()), {count, outputs})});
  return {graph.cast(graph.op("Add", {sums, graph.list(std::vector(weights.begin(), rest))}), ElementType::float32),
          outputs, text(count, " variables")};
}

Response deep(Builder& graph, const Setup& setup, const Value& x) {
  const Element& all = setup.root.child("Weights");
  Value y = x;
  std::size_t width = setup.variables.size();
  std::string summary = text(width);
  for (const Element* layer = all.first_child; layer != nullptr; layer = layer->next) {
    if (layer->name == "BatchNormLayer") {
      y = normalised(graph, *layer, y, width);
      continue;
    }
    if (layer->name != "DenseLayer") {
      fail("the layer ", quote(layer->name), " of TMVA's DL is not supported, only dense ones");
    }
    const auto next = layer->number<std::size_t>("Width");
    if (next == 0 || next > limits::columns) fail("the file is corrupt: a layer has ", next, " neurons");
    y = graph.op("Gemm",
                 {y, graph.constant(matrix_of(*layer, "Weights", next * width), {next, width}),
                  graph.list(matrix_of(*layer, "Biases", next))},
                 Attributes().integer("transB", 1));
    y = activated(graph, layer->number<int>("ActivationFunction"), y);
    summary += text("-", width = next);
  }
  const std::string_view last = all["OutputFunction"];
  if (last != "I" && last != "S" && last != "M") fail("the output function ", quote(last), " is not supported");
  if (last != "I") y = graph.op(last == "S" ? "Sigmoid" : "Softmax", {y});
  setup.check_outputs(width);
  return {y, width, summary + " neurons", {}, true};
}

}  // namespace inloop::formats::tmva
