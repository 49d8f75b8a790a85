// The classifiers and regressors of ai.onnx.ml: ONNX Runtime makes the sums, and score_operators.cpp does the rest.
#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "core/convert.hpp"
#include "core/text.hpp"
#include "onnx/classifiers.hpp"
#include "ort/corrections.hpp"

namespace inloop::ort {
namespace {

using onnx::Classification;
using onnx::PostTransform;
using Columns = Classification::Columns;

/// An attribute that may be a list or a tensor.
std::vector<double> numbers(const Replacement& replace, const std::string& name) {
  const std::vector<float>& list = replace.attribute(name).reals;
  const auto& tensor = replace.attribute(name + "_as_tensor").tensor;
  if (!tensor) return {list.begin(), list.end()};
  std::vector<double> values(tensor->shape.count());
  copy_in({.data = const_cast<char*>(tensor->bytes.data()), .type = tensor->type, .shape = tensor->shape},
          values.data(), ElementType::float64);
  return values;
}

PostTransform transform_of(const Replacement& replace) {
  return onnx::post_transform_named(replace.string("post_transform", "NONE"));
}

/// The attributes that give the raw sums. With `as_regressor`, those of a classifier get a regressor's names.
Attributes sum_attributes(const Replacement& replace, bool as_regressor = false) {
  return replace.attributes([&](std::string_view name) {
    if (name == "post_transform" || name.starts_with("base_values")) return std::string();
    if (!as_regressor || !name.starts_with("class")) return std::string(name);
    return name.starts_with("class_") ? text("target_", name.substr(name.find('_') + 1)) : std::string();
  });
}

// ONNX Runtime takes no empty list, so one that is not needed holds a zero.
Attributes score_attributes(const Classification& rule, PostTransform transform,
                            const std::vector<std::int64_t>& labels = {0}) {
  std::vector<float> base(rule.base.begin(), rule.base.end());
  base.resize(std::max<std::size_t>(base.size(), 1));
  const double threshold = rule.threshold.value_or(std::numeric_limits<double>::quiet_NaN());
  return Attributes()
      .reals("base", base)
      .real("threshold", static_cast<float>(threshold))
      .integers("labels", labels)
      .integer("columns", static_cast<int>(rule.columns))
      .integer("transform", static_cast<int>(transform));
}

std::int64_t count_classes(const Replacement& replace, std::string_view integer_labels) {
  return std::ssize(replace.attribute(integer_labels).integers) +
         std::ssize(replace.attribute("classlabels_strings").strings);
}

void add_classes(Replacement& replace, const std::string& sums, const Classification& rule,
                 std::string_view integer_labels) {
  const std::vector<std::string_view>& names = replace.attribute("classlabels_strings").strings;
  const auto output = [&](std::size_t i) { return replace.output(i).empty() ? replace.new_name() : replace.output(i); };
  std::vector<std::int64_t> positions(names.size());
  std::iota(positions.begin(), positions.end(), 0);
  const std::string label = names.empty() ? output(0) : replace.new_name();
  replace.add("InloopClasses", {sums}, {output(1), label},
              score_attributes(rule, transform_of(replace),
                               names.empty() ? replace.attribute(integer_labels).integers : positions));
  if (names.empty()) return;
  replace.add("ai.onnx.ml.CategoryMapper", {label}, {output(0)},
              Attributes().integers("cats_int64s", positions).strings("cats_strings", names));
}

/// Whether each class has some tree in which every leaf scores it. ONNX Runtime passes over a class with no score.
bool scores_every_class(const Replacement& replace, std::int64_t classes) {
  const auto& trees = replace.attribute("nodes_treeids").integers;
  const auto& modes = replace.attribute("nodes_modes").strings;
  const auto& weight_trees = replace.attribute("class_treeids").integers;
  const auto& ids = replace.attribute("class_ids").integers;
  if (trees.size() != modes.size() || weight_trees.size() != ids.size()) return false;
  std::map<std::int64_t, std::size_t> leaves;
  for (std::size_t i = 0; i < trees.size(); ++i) leaves[trees[i]] += modes[i] == "LEAF" ? 1 : 0;
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> weights;
  std::set<std::int64_t> scored;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (++weights[{weight_trees[i], ids[i]}] == leaves[weight_trees[i]]) scored.insert(ids[i]);
  }
  return std::ssize(scored) == classes;
}

/// The usual exports, on which ONNX Runtime follows the rule. They keep its single node, which is quicker.
bool is_right_as_it_is(const Replacement& replace, const onnx::ForestFacts& forest, const Classification& rule) {
  using enum PostTransform;
  const bool has_strings = !replace.attribute("classlabels_strings").strings.empty();
  if (rule.columns == Columns::opposed || rule.columns == Columns::complemented) {
    if (forest.base.size() > 1 || has_strings) return false;
    return forest.transform == none || (forest.transform == logistic && forest.least_weight < 0);
  }
  return forest.classes > 2 && forest.base.size() != 1 && forest.transform != softmax_zero &&
         scores_every_class(replace, forest.classes);
}

void correct_forest_classifier(Replacement& replace, const Facts& facts) {
  const std::vector<std::int64_t>& ids = replace.attribute("class_ids").integers;
  const std::vector<double> weights = numbers(replace, "class_weights");
  const onnx::ForestFacts forest = {.classes = count_classes(replace, "classlabels_int64s"),
                                    .lowest_class_id = ids.empty() ? 0 : std::ranges::min(ids),
                                    .highest_class_id = ids.empty() ? 0 : std::ranges::max(ids),
                                    .least_weight = weights.empty() ? 0 : std::ranges::min(weights),
                                    .base = numbers(replace, "base_values"),
                                    .transform = transform_of(replace)};
  const Classification rule = onnx::classify_forest(forest);
  if (is_right_as_it_is(replace, forest, rule)) return;
  std::string rows = replace.input(0);
  if (facts[rows].is_integer) {  // The regressor takes none.
    rows = replace("ai.onnx.ml.Scaler", {rows}, Attributes().reals("offset", {0}).reals("scale", {1}));
  }
  const std::string sums = replace("ai.onnx.ml.TreeEnsembleRegressor", {rows},
                                   sum_attributes(replace, true).integer("n_targets", rule.sums));
  add_classes(replace, sums, rule, "classlabels_int64s");
}

void correct_linear_classifier(Replacement& replace) {
  const std::int64_t classes = count_classes(replace, "classlabels_ints");
  std::vector<float> intercepts = replace.attribute("intercepts").reals;
  const std::int64_t sums = intercepts.empty() ? classes : std::ssize(intercepts);
  const Classification rule = onnx::classify_linear(classes, sums);
  if (sums > 1 && !intercepts.empty() && transform_of(replace) != PostTransform::softmax_zero) return;
  intercepts.resize(sums);
  const std::string rows =
      replace("ai.onnx.ml.Scaler", {replace.input(0)}, Attributes().reals("offset", {0}).reals("scale", {1}));
  const Attributes attributes = Attributes()
                                    .reals("coefficients", replace.attribute("coefficients").reals)
                                    .reals("intercepts", intercepts)
                                    .integer("targets", sums);
  add_classes(replace, replace("ai.onnx.ml.LinearRegressor", {rows}, attributes), rule, "classlabels_ints");
}

void correct_regressor(Replacement& replace) {
  const std::string& op = replace.node.op_type;
  const std::int64_t number = replace.integer("post_transform", 0);
  if (number < 0 || number > static_cast<int>(PostTransform::probit)) fail("there is no post-transform ", number);
  const PostTransform transform = op == "TreeEnsemble" ? static_cast<PostTransform>(number) : transform_of(replace);
  const Classification rule = {.sums = replace.integer("n_targets", 1), .base = numbers(replace, "base_values")};
  if (transform == PostTransform::none && (rule.base.empty() || rule.sums == 1)) return;
  const std::string sums = replace("ai.onnx.ml." + op, replace.node.inputs, sum_attributes(replace));
  replace.add("InloopScores", {sums}, {replace.output(0)}, score_attributes(rule, transform));
}

}  // namespace

void correct_scores(Replacement& replace, const Facts& facts) try {
  const std::string& op = replace.node.op_type;
  const bool is_regressor = op == "TreeEnsemble" || op.ends_with("Regressor");
  if (replace.node.domain != "ai.onnx.ml") return;
  if (!is_regressor && op != "TreeEnsembleClassifier" && op != "LinearClassifier") return;
  if (replace.has_references()) fail("its attributes come from a function's caller; inline the function");
  if (is_regressor) return correct_regressor(replace);
  if (op == "LinearClassifier") return correct_linear_classifier(replace);
  correct_forest_classifier(replace, facts);
} catch (const Error& error) {
  fail(replace.node.op_type, " node ", quote(replace.node.name), ": ", error.what());
}

}  // namespace inloop::ort
