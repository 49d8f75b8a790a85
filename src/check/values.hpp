// An engine's results as numbers, and how far another engine's may be from them.
#pragma once

#include <vector>

#include "inloop/model.hpp"

namespace inloop::detail {

/// A copy of one output in one event.
struct OutputValues {
  explicit OutputValues(const AnyTensor& tensor);

  /// The distance between element i here and there: 0 for two NaNs, and infinite for one, or if the shapes differ.
  double gap(const OutputValues& other, std::size_t i) const;

  Shape shape;
  bool is_floating;
  /// Wide enough for any int64. A string is its hash.
  std::vector<long double> numbers;
};

/// Runs an event on a context of the model, or of a variant of it.
std::vector<OutputValues> results_of(const Model& model, Context& context, const Event& event);

/// For each element, how far another result may be from it: nothing for integers, and otherwise 1e-5 + 1e-4 times the
/// largest value of its column. A column runs along the dynamic axes, such as the batch or the jets, but never along
/// the last.
std::vector<double> tolerances(const OutputValues& reference, const ValueInfo& info);

}  // namespace inloop::detail
