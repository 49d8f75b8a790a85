// From the raw scores of forests and linear models, which are [rows, targets], to their outputs.
#pragma once

#include <vector>

#include "native/lower/node_reader.hpp"
#include "onnx/classifiers.hpp"

namespace inloop::native {

using onnx::PostTransform;

/// Reads the attribute "post_transform", by name.
PostTransform post_transform_of(NodeReader& node);

Tensor transformed(const Tensor& scores, PostTransform transform);

/// `base` has a value for each target, or one for all, or none.
Tensor plus_base(const Tensor& scores, const std::vector<double>& base);

/// The first input as [rows, features]; a vector is one row.
Tensor rows_of(NodeReader& node);

/// A constant: the integers under `name`, or else the attribute "classlabels_strings".
Tensor class_labels(NodeReader& node, std::string_view name);

/// A classifier's two outputs: each row's label, and its float32 scores.
Tensors classified(const Tensor& sums, const onnx::Classification& rule, PostTransform transform, const Tensor& labels);

}  // namespace inloop::native
