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

/// Each target's aggregate over the trees.
struct Scores {
  Tensor values;
  /// For each target, whether it gets a weight on every row.
  std::vector<bool> always;
};

template <class Real>
Scores walk_as(const Tensor& rows, const Ensemble& ensemble) {
  Graph& graph = rows.graph();
  const auto forest = std::make_shared<const trees::Forest<Real>>(ensemble, graph.instruction_set);
  const auto features = static_cast<std::int64_t>(forest->features());
  graph.require(at_most(features, rows.shape[1]), "the trees read {} features, got {}", {{features}, {rows.shape[1]}});
  const LineFunction score = line_by_line<3>([forest](const Line* lines) {
    forest->score(&lines[0].at<Real>(0), &lines[2].at<trees::Key<Real>>(0), &lines[1].at<Real>(0));
  });
  const Tensor x = with_contiguous_rows(cast(rows, element_type_of<Real>));
  const Tensor keys = graph.scratch(x.type(), static_cast<std::int64_t>(forest->scratch_keys()));
  const Tensors outputs = {graph.allocate(x.type(), {x.shape[0], ensemble.targets}), insert_axis(keys, 0, x.shape[0])};
  return {for_each_line(forest->describe(), score, {x}, outputs), forest->always_scored()};
}

/// Integers are compared as float32, as in ONNX Runtime.
Scores walk(const Tensor& rows, const Ensemble& ensemble) {
  const auto is_float32 = [](const trees::Branch& branch) {
    return cast_element<float>(branch.threshold) == branch.threshold || std::isnan(branch.threshold);
  };
  const bool is_double = rows.type() == ElementType::float64 || !std::ranges::all_of(ensemble.branches, is_float32);
  return is_double ? walk_as<double>(rows, ensemble) : walk_as<float>(rows, ensemble);
}

Tensor plus_base(const Tensor& scores, const std::vector<double>& base) {
  if (base.empty()) return scores;
  if (scores.shape[1] != std::ssize(base)) {
    fail("it has ", base.size(), " base values for ", scores.shape[1], " targets");
  }
  if (std::ranges::all_of(base, [](double value) { return value == 0; })) return scores;
  return scores + cast(scores.graph().constant(base), scores.type());
}

Results regressor(Node& node) {
  constexpr std::array<std::string_view, 4> aggregates = {"AVERAGE", "SUM", "MIN", "MAX"};
  const std::string_view aggregate = node.string("aggregate_function", "SUM");
  const auto* const found = std::ranges::find(aggregates, aggregate);
  if (found == aggregates.end()) fail("the aggregate function ", quote(aggregate), " is not supported");
  Ensemble ensemble = trees::read_node_lists(node, "target");
  ensemble.targets = node.integer("n_targets");
  ensemble.aggregate = static_cast<trees::Aggregate>(found - aggregates.begin());
  const Tensor scores = plus_base(walk(rows_of(node), ensemble).values, trees::read_numbers(node, "base_values"));
  return transformed(cast(scores, ElementType::float32), post_transform_of(node));
}

Results tree_ensemble(Node& node) {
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
  return transformed(cast(walk(rows_of(node), ensemble).values, type), static_cast<PostTransform>(transform));
}

/// The specification leaves much of a classifier open, and exporters write what ONNX Runtime reads; so this follows it.
/// Where its versions differ, the node is refused.
class Classifier {
 public:
  explicit Classifier(Node& node)
      : rows_(rows_of(node)),
        labels_(class_labels(node, "classlabels_int64s")),
        base_(trees::read_numbers(node, "base_values")),
        transform_(post_transform_of(node)),
        ensemble_(trees::read_node_lists(node, "class")) {
    if (labels_.size() < 2) fail("it has only one class");
    if (base_.size() > labels_.size()) fail("it has ", base_.size(), " base values for ", labels_.size(), " classes");
    ensemble_.targets = std::ssize(labels_);
  }

  Tensors lower() {
    if (labels_.size() > 2) return multiclass();
    return has_weight_for(1) ? binary_of_two_scores() : binary_of_one_score();
  }

 private:
  bool has_weight_for(std::int64_t target) const {
    return std::ranges::find(ensemble_.weights, target, &trees::Weight::target) != ensemble_.weights.end();
  }
  double least_weight() const {
    return ensemble_.weights.empty() ? 0 : std::ranges::min(ensemble_.weights, {}, &trees::Weight::value).value;
  }
  /// Weights that are all for one class, and never negative, are taken to add up to a probability.
  bool is_probability() const { return has_weight_for(0) != has_weight_for(1) && least_weight() >= 0; }
  Tensor finish(const Tensor& scores) const { return transformed(cast(scores, ElementType::float32), transform_); }

  Tensors multiclass() const {
    const Scores raw = walk(rows_, ensemble_);
    // A class without a score cannot be the label, which matters only if its 0 could be the highest.
    if (base_.empty() && least_weight() <= 0 && std::ranges::count(raw.always, false) != 0) {
      fail("some rows give a class no score");
    }
    const Tensor scores = plus_base(raw.values, base_);
    return {label_of_highest(scores, labels_), finish(scores)};
  }

  /// What scikit-learn, XGBoost and LightGBM export: the second class's score, filed under the first.
  Tensors binary_of_one_score() {
    if (ensemble_.weights.empty()) fail("it has no weights");
    if (base_.size() == 2) fail("two base values for one score are not supported");
    ensemble_.targets = 1;
    Tensor score = walk(rows_, ensemble_).values;
    if (!base_.empty()) score = plus_base(score, {base_[0]});
    const Tensor label = label_by_threshold(score, is_probability() ? 0.5 : 0, labels_);
    if (transform_ == PostTransform::probit) fail("a probit of one score for two classes is not supported");
    if (is_probability()) return {label, cast(with_complement(score, 1), ElementType::float32)};
    const Tensor margins = cast(with_complement(score, 0), ElementType::float32);
    return {label, transform_ == PostTransform::logistic ? apply(Op::sigmoid, margins) : margins};
  }

  Tensors binary_of_two_scores() const {
    const Scores raw = walk(rows_, ensemble_);
    if (!raw.always[1] || (!raw.always[0] && !base_.empty())) fail("some rows give a class no score");
    Tensor scores = raw.values;
    if (base_.size() == 1) scores = plus_base(scores, {base_[0], 0});
    if (base_.size() == 2) scores = with_complement(slice(scores, 1, 0, 1) + base_[1], 0);
    const std::vector<std::int64_t> labels = has_weight_for(0) ? std::vector<std::int64_t>{0, 1} : labels_;
    return {label_by_threshold(slice(scores, 1, 1, 1), is_probability() ? 0.5 : 0, labels), finish(scores)};
  }

  Tensor rows_;
  std::vector<std::int64_t> labels_;
  std::vector<double> base_;
  PostTransform transform_;
  Ensemble ensemble_;
};

const Operators operators = {
    {"ai.onnx.ml.TreeEnsemble", tree_ensemble},
    {"ai.onnx.ml.TreeEnsembleClassifier", [](Node& node) -> Results { return Classifier(node).lower(); }},
    {"ai.onnx.ml.TreeEnsembleRegressor", regressor},
};

}  // namespace
}  // namespace inloop::native
