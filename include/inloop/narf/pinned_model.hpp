// What narf's helpers add to a Model. Include "onnxutils.hpp" or "tfliteutils.hpp", not this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "../model.hpp"

namespace inloop::detail {

/// The shape that each output has for inputs of these shapes, where the engine can tell without running.
INLOOP_API std::vector<std::optional<Shape>> inferred_shapes(const Model& model, const std::vector<Shape>& inputs);

/// A model that accepts one shape for each input and output.
class PinnedModel {
 public:
  using Lengths = std::vector<std::vector<std::int64_t>>;

  PinnedModel(const Model& model, unsigned contexts) : model_(model) {
    for (const ValueInfo& info : model.inputs()) inputs_.push_back(declared_shape("input", info));
    // Exporters often leave an output's axes open even where the inputs fix them.
    for (const std::optional<Shape>& inferred : inferred_shapes(model, inputs_)) {
      outputs_.push_back(inferred ? *inferred : declared_shape("output", model.outputs()[outputs_.size()]));
    }
    model.reserve(contexts, inputs_);
  }

  PinnedModel(const Model& model, const Lengths& inputs, const Lengths& outputs, unsigned contexts) : model_(model) {
    check_count("input", inputs, model.inputs());
    check_count("output", outputs, model.outputs());
    for (const auto& lengths : inputs) inputs_.emplace_back(lengths.begin(), lengths.end());
    for (const auto& lengths : outputs) outputs_.emplace_back(lengths.begin(), lengths.end());
    for (std::size_t i = 0; i < outputs_.size(); ++i) check_declared(model.outputs()[i], outputs_[i]);
    model.reserve(contexts == 0 ? 1 : contexts, inputs_);  // This checks the inputs' shapes.
  }

  const Model& model() const { return model_; }

  /// `helper(std::tie(x, mask), std::tie(scores))`, in the model's order. The tuples may also hold the tensors.
  template <class Inputs, class Outputs>
  void operator()(const Inputs& inputs, Outputs&& outputs) const {
    with_refs(inputs, outputs, [this](TensorRefs in, TensorRefs out) { run(in, out); });
  }

 private:
  void run(TensorRefs inputs, TensorRefs outputs) const {
    if (inputs.size != inputs_.size() || outputs.size != outputs_.size()) reject_counts(inputs.size, outputs.size);
    const Lease context = model_.lease();
    for (std::size_t i = 0; i < inputs.size; ++i) {
      if (!take_shape(inputs[i], inputs_[i])) reject("input", model_.inputs()[i], inputs_[i], inputs[i].shape);
      context->set_input(i, inputs[i]);
    }
    context->run();
    for (std::size_t i = 0; i < outputs.size; ++i) {
      const Shape& result = context->any_output(i).shape;
      if (result != outputs_[i]) reject("output", model_.outputs()[i], outputs_[i], result);
    }
    for (std::size_t i = 0; i < outputs.size; ++i) context->copy_output(i, outputs[i]);
  }

  /// Gives a tensor the pinned shape. One of another rank may differ from it in axes of length 1.
  static bool take_shape(TensorRef& tensor, const Shape& pinned) {
    if (!tensor.name.empty()) throw Error("narf's helpers take their tensors in the model's order, without names");
    if (!tensor.flat && !tensor.vector && tensor.shape.size() == pinned.size()) return tensor.shape == pinned;
    if (tensor.shape.count() != pinned.count()) return false;
    std::int64_t strides[Shape::max_rank];
    for (std::size_t axis = 0, own = 0; !tensor.flat && axis < pinned.size(); ++axis) {
      strides[axis] = 0;
      if (pinned[axis] == 1) continue;
      while (own < tensor.shape.size() && tensor.shape[own] == 1) ++own;
      if (own == tensor.shape.size() || tensor.shape[own] != pinned[axis]) return false;
      if (tensor.strided) strides[axis] = tensor.strides[own];
      ++own;
    }
    for (std::size_t axis = 0; !tensor.flat && axis < pinned.size(); ++axis) tensor.strides[axis] = strides[axis];
    tensor.shape = pinned;
    tensor.flat = tensor.vector = false;
    return true;
  }

  std::string subject(const char* what, const ValueInfo& info) const {
    return model_.name() + ": " + what + " \"" + info.name + "\"";
  }

  Shape declared_shape(const char* what, const ValueInfo& info) const {
    Shape shape;
    bool fixed = info.has_shape;
    for (const Dimension& axis : info.shape) {
      fixed = fixed && axis.is_fixed();
      shape.push_back(axis.length);
    }
    if (fixed) return shape;
    throw Error(subject(what, info) + " is " + to_string(info) +
                ", which has a dynamic axis; give onnx_helper the shapes, or use onnx_helper_alloc");
  }

  void check_count(const std::string& what, const Lengths& shapes, const std::vector<ValueInfo>& infos) const {
    if (shapes.size() == infos.size()) return;
    throw std::invalid_argument(model_.name() + ": expects " + std::to_string(infos.size()) + " " + what +
                                " shapes, got " + std::to_string(shapes.size()));
  }

  void check_declared(const ValueInfo& info, const Shape& pinned) const {
    bool fits = !info.has_shape || info.shape.size() == pinned.size();
    for (std::size_t axis = 0; fits && axis < pinned.size(); ++axis) {
      const bool is_fixed = info.has_shape && info.shape[axis].is_fixed();
      fits = is_fixed ? pinned[axis] == info.shape[axis].length : pinned[axis] >= 0;
    }
    if (fits) return;
    throw Error(subject("output", info) + " is " + to_string(info) + ", and cannot be pinned to " + to_string(pinned));
  }

  [[noreturn]] void reject(const char* what, const ValueInfo& info, const Shape& pinned, const Shape& got) const {
    throw Error(subject(what, info) + " expects " + to_string(info.type) + to_string(pinned) + ", got " +
                to_string(got));
  }

  [[noreturn]] void reject_counts(std::size_t inputs, std::size_t outputs) const {
    const bool of_inputs = inputs != inputs_.size();
    const std::vector<ValueInfo>& infos = of_inputs ? model_.inputs() : model_.outputs();
    std::string names;
    for (const ValueInfo& info : infos) names += (names.empty() ? "\"" : ", \"") + info.name + "\"";
    throw Error(model_.name() + ": expects " + std::to_string(infos.size()) + (of_inputs ? " input" : " output") +
                (infos.size() == 1 ? " (" : "s (") + names + "), got " + std::to_string(of_inputs ? inputs : outputs));
  }

  Model model_;
  std::vector<Shape> inputs_;
  std::vector<Shape> outputs_;
};

}  // namespace inloop::detail
