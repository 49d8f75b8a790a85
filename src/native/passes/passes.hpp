// Rewrites of a finished graph, in the order in which they run. Each takes linear time.
#pragma once

#include <vector>

#include "native/ir/graph.hpp"

namespace inloop::native {

/// For each buffer: the step that writes it, and how many operands read it.
struct Uses {
  static constexpr std::size_t none = SIZE_MAX;
  explicit Uses(const Graph& graph);

  std::vector<std::size_t> writer;
  std::vector<std::size_t> reads;
};

/// The step whose one result is exactly this operand of `reader`, if nothing else reads that, and it runs whenever
/// `reader` does.
Step* producer_of(Graph& graph, const Uses& uses, const Step& reader, const Tensor& operand);

/// Also drops the steps that a pass has emptied.
void remove_dead_steps(Graph& graph);
/// For Precision::fast. Lets a layer compute in integers unless its input may hold raw features, whose large offsets
/// would swamp the rest, or its result reaches an operation with jumps.
void choose_integers(Graph& graph);
/// Folds a scaling or a shift between two layers, such as a batch normalisation after an activation, into the second.
/// Safe if both layers always round, the shift is small, and the result reaches no operation with jumps. A raw input is
/// exact, and folding would lose what a large mean cancels.
void absorb_affine_inputs(Graph& graph);
/// Folds an elementwise step into the primitive before it, where that can take it and nothing else reads its result.
/// Safe if that keeps the bits, or else if the primitive always rounds and the result reaches no operation with jumps.
void absorb_elementwise(Graph& graph);
/// Joins elementwise steps over the same elements into one. Each is still rounded on its own, so the bits stay.
void fuse_maps(Graph& graph);
/// Joins a product, a softmax and a second product, with the elementwise steps between them, into one tiled step.
/// Safe since that only changes the order of the softmax's sum, and may divide by it later.
void fuse_attention(Graph& graph);
/// Tells each layer whether a ReLU has made its input.
void find_zeros(Graph& graph);
/// Gives the products rows of whole vectors, and their readers the strides to match.
void pad_rows(Graph& graph);
/// Finds the runs of small layers that are quicker with a table's rows across the lanes. The bits stay.
void chain_small_layers(Graph& graph);
/// Lets each primitive lay out its weights, and frees the constants that no step reads any more.
void pack_steps(Graph& graph);
/// Shares memory between buffers whose lifetimes do not overlap. Returns the number of blocks; the inputs have the
/// first.
std::size_t assign_blocks(Graph& graph);

}  // namespace inloop::native
