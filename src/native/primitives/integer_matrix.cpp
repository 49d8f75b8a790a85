// Rounding a layer's weights to 16-bit integers.
#include "native/primitives/integer_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace inloop::native {
namespace {

/// A smaller matrix is read from the first cache, where skipping its zeros saves less than finding them costs.
constexpr std::int64_t fewest_weights_to_skip = 32768;

template <class T>
T* allocate(Storage& storage, std::int64_t count) {
  storage.reserve(count * sizeof(T));
  return reinterpret_cast<T*>(storage.data());
}

/// How much each input counts: the norm of its weights, once every column has the norm 1. Moving that from the weights
/// to the input makes the rounding of both independent of the units that the input has.
std::vector<double> importance_of_inputs(const std::vector<double>& weights, std::int64_t columns) {
  std::vector<double> squares(columns);
  for (std::size_t i = 0; i < weights.size(); i += columns) {
    for (std::int64_t j = 0; j < columns; ++j) squares[j] += weights[i + j] * weights[i + j];
  }
  std::vector<double> importance;
  for (std::size_t i = 0; i < weights.size(); i += columns) {
    double sum = 0;
    for (std::int64_t j = 0; j < columns; ++j) {
      sum += squares[j] == 0 ? 0 : weights[i + j] * weights[i + j] / squares[j];
    }
    importance.push_back(std::sqrt(sum));
  }
  return importance;
}

/// Interleaving works within each 128 bits: the lower four of them go to one vector, and the upper four to the next.
std::int64_t before_interleaving(std::int64_t column, std::int64_t lanes) {
  const std::int64_t lane = column % lanes;
  return column / (2 * lanes) * (2 * lanes) + lane / 4 * 8 + column / lanes % 2 * 4 + lane % 4;
}

}  // namespace

IntegerMatrix::IntegerMatrix(const Panels& matrix, const TypedKernels& kernels, bool for_sparse_row) {
  const std::int64_t depth = matrix.depth;
  const std::int64_t columns = matrix.columns;
  std::vector<double> values(depth * columns);
  for (std::int64_t j = 0; j < columns; ++j) {
    for (std::int64_t k = 0; k < depth; ++k) values[k * columns + j] = matrix.at(k, j);
  }
  auto* const input_factors = allocate<float>(input_factors_, depth);
  std::ranges::transform(importance_of_inputs(values, columns), input_factors, cast_element<float, double>);

  std::vector<double> squares(columns);
  std::vector<double> largest(columns);
  for (std::int64_t k = 0; k < depth; ++k) {
    for (std::int64_t j = 0; j < columns; ++j) {
      double& value = values[k * columns + j];
      value = input_factors[k] == 0 ? 0 : value / input_factors[k];
      squares[j] += value * value;
      largest[j] = std::max(largest[j], std::abs(value));
    }
  }

  const std::int64_t pair_width = kernels.tile_vectors * kernels.lanes;
  const std::int64_t single_width = IntegerWeights::single_vectors * 2 * kernels.lanes;
  const std::int64_t even_depth = round_up(depth, 2);
  auto* const column_factors = allocate<float>(column_factors_, columns);
  auto* const pairs = allocate<std::int16_t>(pairs_, round_up(columns, pair_width) * even_depth);
  auto* const singles = for_sparse_row && depth * columns >= fewest_weights_to_skip
                            ? allocate<std::int16_t>(singles_, round_up(columns, single_width) * depth)
                            : nullptr;
  for (std::int64_t j = 0; j < columns; ++j) {
    const double worth = std::max(std::sqrt(squares[j]) / integer_column_norm, largest[j] / INT16_MAX);
    column_factors[j] = static_cast<float>(worth);
    std::int16_t* const pair = pairs + j / pair_width * pair_width * even_depth + j % pair_width * 2;
    const std::int64_t single =
        j / single_width * single_width * depth + before_interleaving(j % single_width, kernels.lanes);
    for (std::int64_t k = 0; k < depth && worth != 0; ++k) {
      const auto rounded = static_cast<std::int16_t>(std::lround(values[k * columns + j] / worth));
      pair[k / 2 * 2 * pair_width + k % 2] = rounded;
      if (singles) singles[single + k * single_width] = rounded;
    }
  }
  weights_ = {input_factors, column_factors, pairs, singles, kernels.tiles};
}

}  // namespace inloop::native
