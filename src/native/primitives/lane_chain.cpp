// Small layers, one after another, for a table whose rows go across the lanes.
#include "native/primitives/lane_chain.hpp"

#include <algorithm>
#include <cmath>

#include "native/ir/values.hpp"

namespace inloop::native {
namespace {

/// Products by dots have eight partial sums.
std::int64_t splits_of(const Layer& layer) { return layer.method.kind == Method::Kind::dots ? 8 : layer.method.splits; }

bool may_skip_zeros(const Layer& layer) {
  constexpr std::int64_t fewest_columns = 24;
  return layer.usage.many_zeros && splits_of(layer) == 1 && layer.matrix.shape[1].factor >= fewest_columns;
}

const TypedKernels& kernels_of(const Layer& layer) { return layer.matrix.graph().kernels.of(layer.matrix.type()); }

/// The time of a row across the lanes, as a share of its time in the layers' own kernels. Both are counted in
/// multiply-adds of a vector.
double share_of_time(std::span<const Layer* const> layers) {
  constexpr double per_activation = 12;
  constexpr double share_alive = 0.85;
  constexpr double per_moved_input = 0.4;
  constexpr double per_moved_result = 1.5;
  /// For each vector of results, and for each row that is taken on its own.
  constexpr double per_store = 3;
  constexpr double per_lone_row = 10;
  const auto lanes = static_cast<double>(kernels_of(*layers[0]).lanes);
  double across = per_moved_input * layers.front()->matrix.shape[0].hint() +
                  per_moved_result * layers.back()->matrix.shape[1].hint();
  double own = 0;
  for (const Layer* layer : layers) {
    const double depth = layer->matrix.shape[0].hint();
    const double columns = layer->matrix.shape[1].hint();
    const auto splits = static_cast<double>(splits_of(*layer));
    const double finishing = splits + per_store + (layer->activation ? per_activation : 0);
    across += (depth * (may_skip_zeros(*layer) ? share_alive : 1) + finishing) * columns / lanes;
    const double terms =
        layer->method.kind == Method::Kind::dots ? depth / 8 * columns : depth * std::ceil(columns / lanes);
    own += (splits > 1 ? 2 * terms + per_lone_row : terms) + finishing * std::ceil(columns / lanes);
  }
  return across / own;
}

}  // namespace

bool LaneChain::may_hold(const Layer& layer) {
  return (layer.method.kind == Method::Kind::columns || layer.method.kind == Method::Kind::dots) &&
         layer.usage.many_rows &&
         layer.matrix.shape[0].factor + layer.matrix.shape[1].factor <= LaneLayer::most_features &&
         !skips_zeros_in_tables(layer.matrix, layer.method, layer.usage);
}

bool LaneChain::pays(std::span<const Layer* const> layers) { return share_of_time(layers) < 0.9; }

LaneChain::LaneChain(std::span<const Layer* const> layers, std::span<const Scaling> scalings)
    : kernels_(kernels_of(*layers[0])) {
  // One vector of rows has fewer sums to overlap than a block.
  constexpr double lone_vector_cost = 1.3;
  fewest_rows_ = std::clamp<std::int64_t>(
      std::llround(std::ceil(lone_vector_cost * share_of_time(layers) * static_cast<double>(kernels_.lanes))), 2,
      kernels_.lanes);
  for (const auto& [op, row] : scalings) {
    const Storage& constants = constants_.emplace_back(row.size().factor * row.buffer->element_bytes);
    with_native_type(row.type(), [&]<class T>(T) {
      std::ranges::transform(constant_values(row), reinterpret_cast<T*>(constants.data()), cast_element<T, double>);
    });
    scalings_.push_back({op, constants.data()});
  }
  for (const Layer* layer : layers) {
    const Tensor& matrix = layer->matrix;
    const std::int64_t depth = matrix.shape[0].factor;
    const std::int64_t columns = matrix.shape[1].factor;
    matrix.graph().count_packed(depth * columns * matrix.buffer->element_bytes);
    const void* const weights = constants_.emplace_back(scaled_weights(matrix, layer->scale)).data();
    const Storage& bias = constants_.emplace_back(columns * matrix.buffer->element_bytes);
    bool is_finite = true;
    with_native_type(matrix.type(), [&]<class T>(T) {
      is_finite = std::ranges::all_of(std::span(static_cast<const T*>(weights), depth * columns),
                                      [](T weight) { return std::isfinite(weight); });
      // Adding -0 changes nothing, not even the sign of a zero.
      for (std::int64_t j = 0; j < columns; ++j) {
        reinterpret_cast<T*>(bias.data())[j] = cast_element<T>(layer->bias.empty() ? -0.0 : layer->bias[j]);
      }
    });
    const ElementKernel activation =
        layer->activation ? matrix.graph().kernels.elementwise(*layer->activation, matrix.type(), matrix.type()).wide
                          : nullptr;
    layers_.push_back({weights, bias.data(), activation, depth, columns, splits_of(*layer), layer->parameter,
                       layer->rectifier, is_finite && may_skip_zeros(*layer)});
    block_bytes_ = std::max(block_bytes_, (round_up(std::max(depth, columns), 4) + 1) * LaneProduct::block_bytes);
  }
}

LaneProduct LaneChain::product(std::byte* scratch) const {
  return {.layers = layers_.data(),
          .layer_count = std::ssize(layers_),
          .scalings = scalings_.data(),
          .scaling_count = std::ssize(scalings_),
          .blocks = {scratch, scratch + block_bytes_}};
}

}  // namespace inloop::native
