// TMVA's multilayer perceptron, in float64 as TMVA computes it.
#include <cmath>

#include "formats/tmva.hpp"

namespace inloop::formats::tmva {
namespace {

Value activated(Builder& graph, const std::string& type, const Value& x) {
  if (type == "linear") return x;
  if (type == "sigmoid") return graph.op("Sigmoid", {x});
  // TMVA picks between this and an approximation by a flag that it does not initialise (seen in ROOT 6.38).
  if (type == "tanh") return graph.op("Tanh", {x});
  if (type == "radial") return graph.op("Exp", {graph.op("Mul", {graph.op("Mul", {x, x}), graph.scalar(-0.5)})});
  if (type != "relu") fail("the TMVA NeuronType ", quote(type), " is not supported");
  // Unlike Relu, this turns NaN into 0.
  const Value zero = graph.scalar(0.0);
  return graph.op("Where", {graph.op("Greater", {x, zero}), x, zero});
}

/// A neuron lists its weights to the next layer, and the last one is the bias.
Value weighted_sums(Builder& graph, const std::string& type, Value x, const std::vector<const Element*>& neurons,
                    std::size_t width) {
  std::vector<double> weights;
  for (const Element* const neuron : neurons) {
    // TMVA writes them as float64, but reads them as float32.
    const std::vector<float> row = parse_numbers<float>(neuron->content, width, "a <Neuron>");
    weights.insert(weights.end(), row.begin(), row.end());
  }
  if (!std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); })) {
    fail("the network has weights that are not finite, as after a training that diverged");
  }
  if (type == "sqsum") {
    x = graph.op("Mul", {x, x});
    for (double& weight : weights) weight *= weight;
  } else if (type == "abssum") {
    x = graph.op("Abs", {x});
    for (double& weight : weights) weight = std::abs(weight);
  } else if (type != "sum") {
    fail("the TMVA NeuronInputType ", quote(type), " is not supported");
  }
  const std::vector<double> bias(weights.end() - static_cast<std::ptrdiff_t>(width), weights.end());
  weights.resize(weights.size() - width);
  return graph.op("Add",
                  {graph.op("MatMul", {x, graph.constant(weights, {neurons.size() - 1, width})}), graph.list(bias)});
}

}  // namespace

Response mlp(Builder& graph, const Setup& setup, const Value& x) {
  const Element& all = setup.root.child("Weights");
  // Old releases have no <Layout> around the layers.
  const std::vector<const Element*> layers = (all.find_child("Layout") ? all.child("Layout") : all).children("Layer");
  constexpr std::size_t most_layers = 100;
  if (layers.size() < 2 || layers.size() > most_layers) {
    fail("the network has ", layers.size(), " layers; there must be from 2 to ", most_layers);
  }
  const std::string neuron_type = setup.option("NeuronType", "sigmoid");
  const std::string input_type = setup.option("NeuronInputType", "sum");
  const std::string estimator = setup.option("EstimatorType", "mse");
  if (estimator != "mse" && estimator != "ce") fail("the TMVA EstimatorType ", quote(estimator), " is not supported");

  Value y = graph.cast(x, ElementType::float64);
  std::size_t width = setup.variables.size();
  std::string summary = text(neuron_type, ", ", width);
  for (std::size_t i = 1; i < layers.size(); ++i) {
    const std::vector<const Element*> neurons = layers[i - 1]->children("Neuron");
    const bool is_output = i + 1 == layers.size();
    const std::size_t next = layers[i]->children("Neuron").size();
    if (neurons.size() != width + 1 || next < (is_output ? 1 : 2)) {
      fail("the file is corrupt: layer ", i - 1, " does not fit the layers beside it");
    }
    width = is_output ? next : next - 1;
    y = weighted_sums(graph, input_type, y, neurons, width);
    y = activated(graph, !is_output ? neuron_type : estimator == "ce" ? "sigmoid" : "linear", y);
    summary += text("-", width);
  }
  setup.check_outputs(width);
  return {graph.cast(y, ElementType::float32), width, summary + " neurons"};
}

}  // namespace inloop::formats::tmva
