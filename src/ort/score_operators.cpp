// The operators that take the sums of a forest or a linear model to its outputs, as onnx/classifiers.hpp states.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/text.hpp"
#include "onnx/classifiers.hpp"
#include "ort/operators.hpp"

namespace inloop::ort {
namespace {

using onnx::PostTransform;
using Columns = onnx::Classification::Columns;
using Row = std::vector<double>;

/// With `keep_zeros`, a score of 0 stays 0.
void softmax(Row& row, bool keep_zeros) {
  const double highest = std::ranges::max(row);
  for (double& x : row) x = keep_zeros && std::abs(x) <= 1e-7 ? x * std::exp(-highest) : std::exp(x - highest);
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& x : row) x = total == 0 ? 0.5 : x / total;
}

/// Winitzki's approximation, which ONNX's reference uses.
double probit(double p) {
  constexpr double a = 0.147;
  const double logarithm = std::log(4 * p * (1 - p));
  const double middle = logarithm / 2 + 2 / (std::numbers::pi * a);
  return std::copysign(std::sqrt(2 * (std::sqrt(middle * middle - logarithm / a) - middle)), p - 0.5);
}

class Scores {
 public:
  explicit Scores(const Ort::ConstKernelInfo& info)
      : base_(info.GetAttributes<float>("base")),
        threshold_(info.GetAttribute<float>("threshold")),
        labels_(info.GetAttributes<std::int64_t>("labels")),
        columns_(static_cast<Columns>(info.GetAttribute<std::int64_t>("columns"))),
        transform_(static_cast<PostTransform>(info.GetAttribute<std::int64_t>("transform"))) {}

  void operator()(Ort::KernelContext& context) const {
    const auto type = context.GetInput(0).GetTensorTypeAndShapeInfo().GetElementType();
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) return run<float>(context);
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE) return run<double>(context);
    fail("a post-transform needs float32 or float64 scores");
  }

 private:
  template <class T>
  void run(Ort::KernelContext& context) const {
    const Ort::ConstValue input = context.GetInput(0);
    const std::vector<std::int64_t> shape = input.GetTensorTypeAndShapeInfo().GetShape();
    const std::int64_t rows = shape.at(0), sums = shape.at(1);
    const std::int64_t width = columns_ == Columns::opposed || columns_ == Columns::complemented ? 2 : sums;
    const bool has_labels = context.GetOutputCount() > 1;
    if (sums < 1 || (base_.size() != 1 && std::ssize(base_) != sums) || (has_labels && std::ssize(labels_) != width)) {
      fail("a model has ", sums, " scores for ", base_.size(), " base values and ", labels_.size(), " labels");
    }
    const T* from = data_of<T>(input);
    T* scores = context.GetOutput(0, {rows, width}).template GetTensorMutableData<T>();
    std::int64_t* const labels =
        has_labels ? context.GetOutput(1, {rows}).GetTensorMutableData<std::int64_t>() : nullptr;
    Row row;
    for (std::int64_t i = 0; i < rows; ++i) {
      row.clear();
      for (std::int64_t j = 0; j < sums; ++j) row.push_back(*from++ + base_[base_.size() == 1 ? 0 : j]);
      const std::size_t position = finish(row);
      if (labels) labels[i] = labels_[position];
      for (const double score : row) *scores++ = static_cast<T>(score);
    }
  }

  /// From sums to scores. Returns the position of the label.
  std::size_t finish(Row& row) const {
    const double last = row.back();
    if (columns_ == Columns::opposed) row = {-last, last};
    if (columns_ == Columns::complemented) row = {1 - last, last};
    if (columns_ == Columns::negated) row = {-last};
    if (transform_ == PostTransform::softmax_zero) softmax(row, true);
    const auto highest = static_cast<std::size_t>(std::ranges::max_element(row) - row.begin());
    if (transform_ == PostTransform::softmax) softmax(row, false);
    for (double& x : row) {
      if (transform_ == PostTransform::logistic) x = 1 / (1 + std::exp(-x));
      if (transform_ == PostTransform::probit) x = probit(x);
    }
    if (std::isnan(threshold_)) return highest;
    return last > threshold_ ? 1 : 0;
  }

  std::vector<float> base_;
  float threshold_;  ///< NaN if the label is that of the highest score.
  std::vector<std::int64_t> labels_;
  Columns columns_;
  PostTransform transform_;
};

Kernel scores(const Ort::ConstKernelInfo& info) { return Scores(info); }

}  // namespace

std::vector<OwnOperator> score_operators() { return {{"InloopScores", scores}, {"InloopClasses", scores, false, 2}}; }

}  // namespace inloop::ort
