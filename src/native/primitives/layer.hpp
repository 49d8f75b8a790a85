// What a dense step computes, as plain data.
#pragma once

#include <optional>
#include <vector>

#include "native/primitives/packed_matrix.hpp"

namespace inloop::native {

class LaneChain;

/// result = activation(rectifier(x (matrix scaled) + bias + addend)). The addend is the step's second input, if any.
struct Layer {
  /// An operation of the graph that has become part of the layer.
  struct Folded {
    enum class Where : std::uint8_t { input, bias, result };
    Op op;
    Where where;
  };

  /// Whether its results are sums of rounded terms, whatever its inputs are.
  bool always_rounds() {
    if (!is_trained) is_trained = looks_trained(matrix);
    return *is_trained;
  }
  bool is_linear() const { return rectifier == Rectifier::none && !activation; }

  Tensor matrix;
  Method method;
  Usage usage;
  Scale scale;
  std::vector<double> bias;  ///< May be empty.
  Rectifier rectifier = Rectifier::none;
  /// A leaky rectifier's slope, or a capped one's largest result.
  double parameter = 0;
  std::optional<Op> activation;
  /// In the graph's order.
  std::vector<Folded> folded;
  /// Found when it is first asked for.
  std::optional<bool> is_trained;
  /// The layers with which it takes a table's rows across the lanes. May be null.
  std::shared_ptr<const LaneChain> chain;
};

}  // namespace inloop::native
