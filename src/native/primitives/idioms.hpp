// Rewrites that look back while the graph is built.
#pragma once

#include <optional>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// A cheaper form of an operation that completes a known idiom: GELU, SiLU, Mish or a normalisation, in any of its
/// spellings. The steps that led up to it stay in the graph for as long as something else reads them.
std::optional<Tensor> rewrite_idiom(Op op, const Tensors& operands);

}  // namespace inloop::native
