#include "native/ops/ml_scores.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <ranges>

namespace inloop::native {
namespace {

/// Softmax in which a score of 0 stays 0.
Tensor softmax_of_non_zero(const Tensor& x) {
  const Tensor highest = reduce(x, {1}, Reduction::max);
  const Tensor is_zero = apply(Op::less_equal, apply(Op::abs, x), 1e-7);
  const Tensor terms = where(is_zero, x * apply(Op::exp, apply(Op::neg, highest)), apply(Op::exp, x - highest));
  return terms / reduce(terms, {1}, Reduction::sum);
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

Tensor label_at(const Tensor& positions, const std::vector<std::int64_t>& labels) {
  const bool are_positions = std::ranges::equal(labels, std::views::iota(std::int64_t{0}, std::ssize(labels)));
  return are_positions ? positions : gather(positions.graph().constant(labels), positions, 0);
}

}  // namespace

PostTransform post_transform_of(Node& node) {
  constexpr std::array<std::string_view, 5> names = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"};
  const std::string_view name = node.string("post_transform", "NONE");
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) fail("the post-transform ", quote(name), " is not supported");
  return static_cast<PostTransform>(found - names.begin());
}

Tensor transformed(const Tensor& scores, PostTransform transform) {
  if (transform == PostTransform::probit) return probit(scores);
  if (transform == PostTransform::none || scores.shape[1] == 1) return scores;
  if (transform == PostTransform::logistic) return apply(Op::sigmoid, scores);
  return transform == PostTransform::softmax ? softmax(scores) : softmax_of_non_zero(scores);
}

Tensor with_complement(const Tensor& score, double total) {
  const auto pair = [&](double first, double second) {
    return cast(score.graph().constant(std::vector{first, second}), score.type());
  };
  const Tensor opposed = score * pair(-1, 1);
  return total == 0 ? opposed : opposed + pair(total, 0);
}

Tensor rows_of(Node& node) {
  const Tensor& x = node.with_axes(0, 1);
  if (x.rank() > 2) throw ShapeError(text("expected rows of features, got ", x));
  return x.rank() == 1 ? insert_axis(x, 0) : x;
}

std::vector<std::int64_t> class_labels(Node& node, std::string_view name) {
  std::vector<std::int64_t> labels = node.integers(name);
  if (labels.empty()) fail("only integer class labels are supported");
  return labels;
}

Tensor label_of_highest(const Tensor& scores, const std::vector<std::int64_t>& labels) {
  return label_at(arg_extreme(scores, true, false), labels);
}

Tensor label_by_threshold(const Tensor& score, double threshold, const std::vector<std::int64_t>& labels) {
  return label_at(cast(apply(Op::less, threshold, index_axis(score, 1)), ElementType::int64), labels);
}

}  // namespace inloop::native
