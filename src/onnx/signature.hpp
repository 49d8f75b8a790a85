// A model's inputs and outputs.
#pragma once

#include "core/engine.hpp"
#include "onnx/graph.hpp"

namespace inloop::onnx {

/// The inputs and outputs as callers see them: a ZipMap output is a float32[N, classes] tensor with labels, a
/// forest's output has its true type and width, and the axes named in `pinned` are fixed. A pinned name that no input
/// has is an error.
Signature signature(const Model& model, const std::map<std::string, std::int64_t>& pinned);

/// An exporter may free the batch axis of the inputs alone, and leave on an output the length that it traced.
bool may_declare_a_traced_batch(const Signature& signature);
/// Gives such an output the inputs' first axis.
void open_first_axis(Signature& signature, std::size_t output);

/// Throws unless each of `lengths` is a valid length of an axis that one of the inputs names.
void check_dimensions(const std::vector<ValueInfo>& inputs, const std::map<std::string, std::int64_t>& lengths);

}  // namespace inloop::onnx
