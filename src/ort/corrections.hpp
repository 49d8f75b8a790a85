// The nodes that ONNX Runtime gets wrong, or dies of. Each function leaves every other node as it is.
#pragma once

#include "ort/facts.hpp"
#include "ort/replacement.hpp"

namespace inloop::ort {

/// The classifiers and regressors of ai.onnx.ml.
void correct_scores(Replacement& replace, const Facts& facts);

/// Attention with a mask of any kind.
void correct_attention(Replacement& replace);

/// Integer division. Its divisor is checked if the inputs' values decide it, or in `any_case`.
void guard_division(Replacement& replace, const Facts& facts, bool any_case);

/// A Transpose that moves nothing, which the optimiser would fuse into a Gemm as one that does.
void drop_idle_transpose(Replacement& replace);

/// A transposed matrix times a vector. The optimiser fuses the two nodes into one that then leaves out the
/// transposition.
void guard_vector_product(Replacement& replace, const Facts& facts, bool may_be_empty);

/// An RNN with `sequence_lens`, which leaves the last state of a sequence of length 0 unwritten.
void guard_empty_sequences(Replacement& replace, std::int64_t opset);

/// The operators that leave their result unwritten, or end the process, when an operand is empty.
void guard_empty_operands(Replacement& replace, const Facts& facts);

}  // namespace inloop::ort
