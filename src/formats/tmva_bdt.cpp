// TMVA's boosted decision trees.
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "formats/forest_writer.hpp"
#include "formats/tmva.hpp"

namespace inloop::formats::tmva {
namespace {

/// Which of its numbers a leaf gives.
enum class Leaf : std::uint8_t { response, vote, purity };

float leaf_value(const Element& node, Leaf leaf) {
  if (leaf == Leaf::response) return node.number<float>("res");
  if (leaf == Leaf::vote) return static_cast<float>(node.number<int>("nType"));
  if (node.find("purity")) return node.number<float>("purity");
  // Older releases give the weights of signal and background.
  const auto signal = node.number<float>(node.find("nS") ? "nS" : "s");
  return signal / (signal + node.number<float>(node.find("nB") ? "nB" : "b"));
}

const Element& side_of(const Element& node, std::string_view side) {
  for (const Element* child = node.first_child; child != nullptr; child = child->next) {
    if (child->find("pos") == side) return *child;
  }
  fail("the file is corrupt: a node that is no leaf lacks a child");
}

std::size_t count_nodes(const Element& node) {
  std::size_t count = 1;
  for (const Element* child = node.first_child; child != nullptr; child = child->next) count += count_nodes(*child);
  return count;
}

void add_tree(ForestWriter& forest, const Element& tree, Leaf leaf, std::size_t target, double scale) {
  std::vector<const Element*> nodes = {&tree.child("Node")};
  forest.add_tree(count_nodes(*nodes[0]), [&](std::size_t number) {
    const Element& node = *nodes[number];
    // Pruning marks a node as a leaf, and may leave its children.
    if (node.number<int>("nType") != 0) return forest.leaf(target, static_cast<float>(scale * leaf_value(node, leaf)));
    if (node.find("NCoef") && node.number<int>("NCoef") != 0) {
      fail("TMVA's Fisher cuts are not supported; train without UseFisherCuts, or score it with TMVA::Reader");
    }
    const auto cut = node.number<float>("Cut");
    if (std::isnan(cut)) fail("the file is corrupt: a cut is NaN");
    // With cType 1 a value that reaches the cut goes right, and with 0 left. NaN does not reach it.
    const bool right_is_above = node.number<int>("cType") != 0;
    nodes.push_back(&side_of(node, right_is_above ? "l" : "r"));
    nodes.push_back(&side_of(node, right_is_above ? "r" : "l"));
    forest.split(node.number<int>("IVar"), {cut}, std::ssize(nodes) - 2, std::ssize(nodes) - 1, true);
  });
}

/// AdaBoostR2: the mean of the responses that lie within a sixth of the trees of their weighted median.
Value mean_around_median(Builder& graph, const Value& responses, const std::vector<double>& weights) {
  const auto to_double = [&](const Value& x) { return graph.cast(x, ElementType::float64); };
  const auto row_sum = [&](const Value& x) { return graph.op("ReduceSum", {x, graph.list<std::int64_t>({1})}); };
  const std::vector<Value> sorted = sort_rows(graph, responses, weights.size());
  const Value running =
      graph.op("CumSum", {graph.op("Gather", {graph.list(weights), sorted[1]}), graph.scalar<std::int64_t>(1)});
  const Value half = graph.scalar(std::accumulate(weights.begin(), weights.end(), 0.0) / 2);
  const Value median = row_sum(to_double(graph.op("LessOrEqual", {running, half})));

  std::vector<double> positions(weights.size());
  std::iota(positions.begin(), positions.end(), 0.0);
  const Value distance = graph.op("Abs", {graph.op("Sub", {graph.list(positions), median})});
  const std::size_t reach = weights.size() / 6;
  const Value is_near = to_double(graph.op("LessOrEqual", {distance, graph.scalar(static_cast<double>(reach))}));
  const Value total = row_sum(graph.op("Mul", {to_double(sorted[0]), is_near}));
  return graph.cast(graph.op("Div", {total, row_sum(is_near)}), ElementType::float32);
}

/// DoPreselection: an event beyond one of the cuts scores 1 or -1, and the last such cut counts.
Value preselected(Builder& graph, const Setup& setup, const Value& x, Value score) {
  const Element& cuts = setup.root.child("Weights");
  constexpr std::size_t most_variables = 1000;
  if (setup.variables.size() > most_variables) fail("DoPreselection is limited to ", most_variables, " variables");
  for (std::int64_t variable = 0; variable < std::ssize(setup.variables); ++variable) {
    for (const std::string_view kind : {"LowBkg", "LowSig", "HighBkg", "HighSig"}) {
      const std::string name = text("Preselection", kind, "Var", variable);
      if (cuts.number<int>(name) == 0) continue;
      const Value column =
          graph.op("Gather", {x, graph.list<std::int64_t>({variable})}, Attributes().integer("axis", 1));
      const Value is_beyond =
          graph.op(kind.starts_with("Low") ? "Less" : "Greater",
                   {graph.cast(column, ElementType::float64), graph.scalar(cuts.number<double>(name + "Value"))});
      score = graph.op("Where", {is_beyond, graph.scalar(kind.ends_with("Sig") ? 1.0F : -1.0F), score});
    }
  }
  return score;
}

}  // namespace

Response bdt(Builder& graph, const Setup& setup, const Value& x) {
  const Element& all = setup.root.child("Weights");
  const std::vector<const Element*> trees = all.children("BinaryTree");
  if (trees.empty()) fail("the model has no trees");
  std::vector<double> weights;
  for (const Element* const tree : trees) weights.push_back(tree->number<float>("boostWeight"));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

  const bool is_regression = setup.analysis == Analysis::regression;
  const bool is_multiclass = setup.analysis == Analysis::multiclass;
  const std::string boost = setup.option("BoostType", is_regression ? "adaboostr2" : "adaboost");
  constexpr std::array known = {"AdaBoost", "RealAdaBoost", "AdaCost", "AdaBoostR2", "Bagging", "Grad"};
  const auto* const name = std::ranges::find(known, boost, lower_case);
  if (name == known.end()) fail("the TMVA BoostType ", quote(boost), " is not supported");
  const bool is_sum = boost == "grad" || is_multiclass;
  const bool is_median = boost == "adaboostr2" && is_regression;
  if (is_median && !std::ranges::all_of(weights, [](double weight) { return weight >= 0; })) {
    fail("AdaBoostR2 with a negative boost weight is not supported; train with BoostType=Grad");
  }

  // Files converted from TMVA 3 call their trees regression trees, though they have no responses.
  const bool has_responses = all.number<int>(all.find("TreeType") ? "TreeType" : "AnalysisType") == 1 &&
                             (is_sum || is_regression || trees[0]->child("Node").find("res"));
  const bool votes = !is_sum && !is_regression && setup.flag("UseYesNoLeaf", true);
  const Leaf leaf = has_responses ? Leaf::response : votes ? Leaf::vote : Leaf::purity;

  const std::size_t scores = is_multiclass ? setup.classes.size() : 1;
  const std::size_t targets = is_median ? trees.size() : scores;
  ForestWriter forest(setup.variables.size(), targets);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const double share = total > std::numeric_limits<double>::epsilon() ? weights[i] / total : 0;
    add_tree(forest, *trees[i], leaf, i % targets, is_sum || is_median ? 1 : share);
  }

  Value y = forest.write(graph, x);
  if (is_median) y = mean_around_median(graph, y, weights);
  // The first boost weight of a gradient regression is its starting value.
  if (is_sum && is_regression) y = graph.op("Add", {y, graph.scalar(static_cast<float>(weights[0]))});
  const Value margin = is_regression ? Value() : y;
  if (setup.analysis == Analysis::classification) {
    if (is_sum) y = graph.op("Tanh", {y});
    if (setup.flag("DoPreselection", false)) y = preselected(graph, setup, x, y);
  }
  return {y, scores, text(*name, ", ", trees.size(), " trees"), margin};
}

}  // namespace inloop::formats::tmva
