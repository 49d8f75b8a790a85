// From the raw scores of forests and linear models, which are [rows, targets], to their outputs.
#pragma once

#include <vector>

#include "native/lower/node.hpp"

namespace inloop::native {

/// Numbered as in TreeEnsemble.
enum class PostTransform : std::uint8_t { none, softmax, logistic, softmax_zero, probit };

/// Reads the attribute "post_transform", by name.
PostTransform post_transform_of(Node& node);

/// As in ONNX Runtime, a single score is left as it is by all but the probit.
Tensor transformed(const Tensor& scores, PostTransform transform);

/// [total - score, score], for a binary classifier that has one score.
Tensor with_complement(const Tensor& score, double total);

/// The first input as [rows, features]; a vector is one row.
Tensor rows_of(Node& node);

/// The integer labels under `name`. Throws if the classes have strings for labels.
std::vector<std::int64_t> class_labels(Node& node, std::string_view name);
/// For each row, the label of its first highest score.
Tensor label_of_highest(const Tensor& scores, const std::vector<std::int64_t>& labels);
/// For each row of one score, the second label if it is above the threshold, and otherwise the first.
Tensor label_by_threshold(const Tensor& score, double threshold, const std::vector<std::int64_t>& labels);

}  // namespace inloop::native
