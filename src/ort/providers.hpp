// ONNX Runtime's execution providers.
#pragma once

#include <vector>

#include "inloop/options.hpp"
#include "ort/library.hpp"

namespace inloop::ort {

/// Adds the providers in order. One that is absent is an error that lists those present. Returns whether any is not
/// ONNX Runtime's own CPU provider.
bool add_providers(Ort::SessionOptions& session, const std::vector<Provider>& providers);

/// Throws if an option asks a provider to capture its work as a graph. Inputs are bound anew on every call.
void refuse_graph_capture(const OrtOptions& options);

}  // namespace inloop::ort
