// The three tree ensembles.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "core/element.hpp"
#include "native/ops/ml_scores.hpp"
#include "native/primitives/lines.hpp"
#include "native/trees/forest.hpp"
#include "native/trees/read.hpp"

namespace inloop::native {
namespace {

using trees::Ensemble;

template <class Real>
Tensor walk_as(const Tensor& rows, const Ensemble& ensemble) {
  Graph& graph = rows.graph();
  const auto forest = std::make_shared<const trees::Forest<Real>>(ensemble, graph.instruction_set);
  const auto features = static_cast<std::int64_t>(forest->features());
  graph.require(at_most(features, rows.shape[1]), "the trees read {} features, got {}", {{features}, {rows.shape[1]}});
  const LineFunction score = [forest](const Line* lines, std::int64_t count) {
    const auto step = [](const Line& line) { return line.next_bytes / static_cast<std::int64_t>(sizeof(Real)); };
    forest->score_rows(&lines[0].at<Real>(0), step(lines[0]), static_cast<std::size_t>(count),
                       &lines[2].at<trees::Key<Real>>(0), &lines[1].at<Real>(0), step(lines[1]));
  };
  const Tensor x = with_contiguous_rows(cast(rows, element_type_of<Real>));
  const Tensor keys = graph.scratch(x.type(), static_cast<std::int64_t>(forest->scratch_keys()));
  const Tensors outputs = {graph.allocate(x.type(), {x.shape[0], ensemble.targets}), insert_axis(keys, 0, x.shape[0])};
  return for_each_line(forest->describe(), score, {x}, outputs);
}

/// Each target's aggregate over the trees. Integers are compared as float32, as in ONNX's reference.
Tensor walk(const Tensor& rows, const Ensemble& ensemble) {
  const auto is_float32 = [](const trees::Branch& branch) {
    return cast_element<float>(branch.threshold) == branch.threshold || std::isnan(branch.threshold);
  };
  const bool is_double = rows.type() == ElementType::float64 || !std::ranges::all_of(ensemble.branches, is_float32);
  return is_double ? walk_as<double>(rows, ensemble) : walk_as<float>(rows, ensemble);
}

Results regressor(NodeReader& node) {
  constexpr std::array<std::string_view, 4> aggregates = {"AVERAGE", "SUM", "MIN", "MAX"};
  const std::string_view aggregate = node.string("aggregate_function", "SUM");
  const auto* const found = std::ranges::find(aggregates, aggregate);
  if (found == aggregates.end()) fail("the aggregate function ", quote(aggregate), " is not supported");
  Ensemble ensemble = trees::read_node_lists(node, "target");
  ensemble.targets = node.integer("n_targets");
  ensemble.aggregate = static_cast<trees::Aggregate>(found - aggregates.begin());
  const Tensor scores = plus_base(walk(rows_of(node), ensemble), trees::read_numbers(node, "base_values"));
  return transformed(cast(scores, ElementType::float32), post_transform_of(node));
}

Results tree_ensemble(NodeReader& node) {
  const std::int64_t aggregate = node.integer("aggregate_function", 1);
  const std::int64_t transform = node.integer("post_transform", 0);
  if (aggregate < 0 || aggregate > static_cast<int>(trees::Aggregate::max)) {
    fail("there is no aggregate function ", aggregate);
  }
  if (transform < 0 || transform > static_cast<int>(PostTransform::probit)) {
    fail("there is no post-transform ", transform);
  }
  Ensemble ensemble = trees::read_branch_lists(node);
  ensemble.targets = node.integer("n_targets");
  ensemble.aggregate = static_cast<trees::Aggregate>(aggregate);
  const ElementType type = node.floating().type();
  return transformed(cast(walk(rows_of(node), ensemble), type), static_cast<PostTransform>(transform));
}

Results classifier(NodeReader& node) {
  const Tensor labels = class_labels(node, "classlabels_int64s");
  Ensemble ensemble = trees::read_node_lists(node, "class");
  onnx::ForestFacts facts = {.classes = labels.size().factor,
                             .base = trees::read_numbers(node, "base_values"),
                             .transform = post_transform_of(node)};
  if (!ensemble.weights.empty()) {
    facts.lowest_class_id = std::ranges::min(ensemble.weights, {}, &trees::Weight::target).target;
    facts.highest_class_id = std::ranges::max(ensemble.weights, {}, &trees::Weight::target).target;
    facts.least_weight = std::ranges::min(ensemble.weights, {}, &trees::Weight::value).value;
  }
  const onnx::Classification rule = onnx::classify_forest(facts);
  ensemble.targets = rule.sums;
  return classified(walk(rows_of(node), ensemble), rule, facts.transform, labels);
}

const Operators operators = {
    {"ai.onnx.ml.TreeEnsemble", tree_ensemble},
    {"ai.onnx.ml.TreeEnsembleClassifier", classifier},
    {"ai.onnx.ml.TreeEnsembleRegressor", regressor},
};

}  // namespace
}  // namespace inloop::native
