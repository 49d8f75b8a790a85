// The linear models, and ZipMap.
#include "native/ops/ml_scores.hpp"

namespace inloop::native {
namespace {

Tensor linear_scores(NodeReader& node, std::int64_t targets, const std::vector<float>& intercepts) {
  Graph& graph = node.graph();
  const std::vector<float> coefficients = node.reals("coefficients");
  const std::int64_t count = std::ssize(coefficients);
  if (targets < 1 || count == 0 || count % targets != 0) {
    fail("it has ", count, " coefficients for ", targets, " scores");
  }
  if (!intercepts.empty() && std::ssize(intercepts) != targets) {
    fail("it has ", intercepts.size(), " intercepts for ", targets, " scores");
  }
  const Tensor weights = transpose(reshape(graph.constant(coefficients), {targets, count / targets}), {1, 0});
  const Tensor scores = matmul(cast(rows_of(node), ElementType::float32), weights);
  return intercepts.empty() ? scores : scores + graph.constant(intercepts);
}

Results linear_regressor(NodeReader& node) {
  return transformed(linear_scores(node, node.integer("targets", 1), node.reals("intercepts")),
                     post_transform_of(node));
}

Results linear_classifier(NodeReader& node) {
  node.ignore({"multi_class"});
  const Tensor labels = class_labels(node, "classlabels_ints");
  const std::vector<float> intercepts = node.reals("intercepts");
  const onnx::Classification rule = onnx::classify_linear(labels.size().factor, std::ssize(intercepts));
  return classified(linear_scores(node, rule.sums, intercepts), rule, post_transform_of(node), labels);
}

/// ZipMap's result stays a tensor. The classes that name its columns are in the output's ValueInfo.
Results zip_map(NodeReader& node) {
  const std::int64_t classes =
      std::ssize(node.integers("classlabels_int64s")) + std::ssize(node.strings("classlabels_strings"));
  const Tensor scores = rows_of(node);
  return with_shape(scores, {scores.shape[0], classes});
}

const Operators operators = {
    {"ai.onnx.ml.LinearClassifier", linear_classifier},
    {"ai.onnx.ml.LinearRegressor", linear_regressor},
    {"ai.onnx.ml.ZipMap", zip_map},
};

}  // namespace
}  // namespace inloop::native
