// What the classifiers of ai.onnx.ml compute, for both engines.
//
// The specification describes one score for each class. Exporters also write binary models with a single score, and
// those are read here so that they give what scikit-learn, XGBoost and LightGBM give.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace inloop::onnx {

/// Numbered as in TreeEnsemble.
enum class PostTransform : std::uint8_t { none, softmax, logistic, softmax_zero, probit };

/// "LOGISTIC", for one. Throws if there is none of that name.
PostTransform post_transform_named(std::string_view name);

/// From a classifier's sums to its outputs: add `base`, make the columns, and apply the post-transform to them.
struct Classification {
  /// How the sums s become one column for each class.
  enum class Columns : std::uint8_t {
    as_they_are,
    opposed,       ///< [-s, s], of one sum that is a margin.
    complemented,  ///< [1 - s, s], of one sum that is a probability.
    negated,       ///< [-s]: training met only the first class, and s is the margin of the other.
  };

  std::int64_t sums;
  std::vector<double> base;  ///< One for each sum, or none.
  Columns columns = Columns::as_they_are;
  /// If set, the label is the second class where the last sum, with its base, is above this, and otherwise the first.
  /// If not, it is the class of the first highest column: before the post-transform, unless that is SOFTMAX_ZERO.
  std::optional<double> threshold = {};
};

/// What a TreeEnsembleClassifier's meaning depends on.
struct ForestFacts {
  std::int64_t classes;
  std::int64_t lowest_class_id;  ///< Among the weights; 0 if there are none.
  std::int64_t highest_class_id;
  double least_weight;
  std::vector<double> base;
  PostTransform transform;
};

// Both throw if the counts do not suit one another.

Classification classify_forest(const ForestFacts& forest);
Classification classify_linear(std::int64_t classes, std::int64_t sums);

}  // namespace inloop::onnx
