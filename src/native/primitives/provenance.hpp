// Telling raw features from what trained layers have made of them.
#pragma once

#include "native/ir/graph.hpp"

namespace inloop::native {

/// Whether a step is a layer whose results are sums of rounded terms, whatever its inputs are.
bool always_rounds(const Step& step);

/// Holds until the first pass that fuses steps.
Provenance provenance_of(const Tensor& x);

}  // namespace inloop::native
