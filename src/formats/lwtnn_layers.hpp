// The layers of lwtnn's files.
#pragma once

#include "formats/graph/arithmetic.hpp"
#include "formats/graph/shapes.hpp"
#include "formats/json.hpp"

namespace inloop::formats::lwtnn {

using graph::Tensor;

/// A recurrent layer gives both: its sequence, and the last of that, or zeros if it is empty.
struct Signal {
  /// Both throw if it has none.
  const Tensor& vector() const;
  const Tensor& sequence() const;

  Tensor last;
  Tensor all;
};

/// lwtnn also takes a number that is written as a string.
double real_of(const Json& value);
std::vector<double> reals_of(const Json& list);

bool takes_a_sequence(const Json& layer);
/// Along the last axis.
Tensor plain_layer(const Json& layer, const Tensor& x);
Signal recurrent_layer(const Json& layer, const Tensor& x);

}  // namespace inloop::formats::lwtnn
