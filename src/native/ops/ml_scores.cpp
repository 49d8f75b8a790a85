// From the raw scores of forests and linear models, which are [rows, targets], to their outputs.
#include "native/ops/ml_scores.hpp"

#include <algorithm>
#include <numbers>

namespace inloop::native {
namespace {

/// Softmax in which a score of 0 stays 0. A row of zeros gives halves, as in ONNX's reference.
Tensor softmax_of_non_zero(const Tensor& x) {
  const Tensor highest = reduce(x, {1}, Reduction::max);
  const Tensor is_zero = apply(Op::less_equal, apply(Op::abs, x), 1e-7);
  const Tensor terms = where(is_zero, x * apply(Op::exp, apply(Op::neg, highest)), apply(Op::exp, x - highest));
  const Tensor sum = reduce(terms, {1}, Reduction::sum);
  return where(apply(Op::equal, sum, 0), 0.5, terms / sum);
}

/// Winitzki's approximation of the inverse error function, good to 2e-3. Both ONNX's reference and ONNX Runtime use
/// it, so the exact function would disagree with them.
Tensor probit(const Tensor& p) {
  constexpr double a = 0.147;
  const Tensor x = p * 2 - 1;
  const Tensor logarithm = apply(Op::log, (1 - x) * (x + 1));
  const Tensor middle = logarithm * 0.5 + 2 / (std::numbers::pi * a);
  const Tensor square = apply(Op::sqrt, middle * middle - logarithm * (1 / a)) - middle;
  return apply(Op::sign, x) * apply(Op::sqrt, square) * std::numbers::sqrt2;
}

Tensor label_at(const Tensor& positions, const Tensor& labels) {
  return counts_from_zero(labels) ? cast(positions, labels.type()) : gather(labels, positions, 0);
}

Tensor columns_of(const Tensor& sums, onnx::Classification::Columns columns) {
  using enum onnx::Classification::Columns;
  if (columns == as_they_are) return sums;
  if (columns == negated) return apply(Op::neg, sums);
  const auto pair = [&](double first, double second) {
    return cast(sums.graph().constant(std::vector{first, second}), sums.type());
  };
  return columns == opposed ? sums * pair(-1, 1) : sums * pair(-1, 1) + pair(1, 0);
}

}  // namespace

PostTransform post_transform_of(NodeReader& node) {
  return onnx::post_transform_named(node.string("post_transform", "NONE"));
}

Tensor transformed(const Tensor& scores, PostTransform transform) {
  if (transform == PostTransform::none) return scores;
  if (transform == PostTransform::probit) return probit(scores);
  if (transform == PostTransform::logistic) return apply(Op::sigmoid, scores);
  return transform == PostTransform::softmax ? softmax(scores) : softmax_of_non_zero(scores);
}

Tensor plus_base(const Tensor& scores, const std::vector<double>& base) {
  if (base.size() > 1 && scores.shape[1] != std::ssize(base)) {
    fail("it has ", base.size(), " base values for ", scores.shape[1], " targets");
  }
  if (std::ranges::all_of(base, [](double value) { return value == 0; })) return scores;
  return scores + cast(scores.graph().constant(base), scores.type());
}

Tensor rows_of(NodeReader& node) {
  const Tensor& x = node.with_axes(0, 1);
  if (x.rank() > 2) throw ShapeError(text("expected rows of features, got ", x));
  return x.rank() == 1 ? insert_axis(x, 0) : x;
}

Tensor class_labels(NodeReader& node, std::string_view name) {
  const std::vector<std::int64_t> numbers = node.integers(name);
  const std::vector<std::string_view> names = node.strings("classlabels_strings");
  if (numbers.empty() == names.empty()) fail("it needs class labels, as either integers or strings");
  return names.empty() ? node.graph().constant(numbers) : node.graph().constant(names);
}

Tensors classified(const Tensor& sums, const onnx::Classification& rule, PostTransform transform,
                   const Tensor& labels) {
  const Tensor raw = plus_base(sums, rule.base);
  const Tensor columns = columns_of(raw, rule.columns);
  const Tensor scores = transformed(cast(columns, ElementType::float32), transform);
  // The other post-transforms keep the order of the columns, and can round different ones to the same score.
  const Tensor position =
      rule.threshold ? cast(apply(Op::less, *rule.threshold, index_axis(raw, 1, rule.sums - 1)), ElementType::int64)
                     : arg_extreme(transform == PostTransform::softmax_zero ? scores : columns, true, false);
  return {label_at(position, labels), scores};
}

}  // namespace inloop::native
