// A replacement for narf's onnx_helper. With this folder on the include path, `#include "onnxutils.hpp"` finds it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "../eigen.hpp"
#include "../model.hpp"
#include "pinned_model.hpp"

namespace narf {

/// A model whose inputs and outputs have the same shapes in every call. Safe to copy, and to call from any thread.
class onnx_helper : public inloop::detail::PinnedModel {
 public:
  /// Takes the shapes from the model, and throws if an axis is dynamic. `nslots` contexts are prepared; any number of
  /// threads may call.
  onnx_helper(const std::string& path, unsigned nslots = 1) : PinnedModel(inloop::Model(path), nslots) {}

  /// Pins the shapes. Throws std::invalid_argument unless there is one for each input and each output.
  onnx_helper(const std::string& path, const std::vector<std::vector<std::int64_t>>& input_shapes,
              const std::vector<std::vector<std::int64_t>>& output_shapes, unsigned nslots = 1)
      : PinnedModel(inloop::Model(path), input_shapes, output_shapes, nslots) {}
};

/// The older form, whose shapes come from the tensors of each call.
class onnx_helper_alloc {
 public:
  onnx_helper_alloc(const std::string& path, unsigned nslots = 1) : model_(path) { model_.reserve(nslots); }

  template <class Inputs, class Outputs>
  void operator()(const Inputs& inputs, Outputs&& outputs) const {
    inloop::detail::with_refs(inputs, outputs,
                              [this](inloop::TensorRefs in, inloop::TensorRefs out) { model_.run(in, out); });
  }

  const inloop::Model& model() const { return model_; }

 private:
  inloop::Model model_;
};

}  // namespace narf
