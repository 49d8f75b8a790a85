// What the copies of a Model share.
#include "model/model_state.hpp"

#include <new>
#include <utility>

#include "core/float_traps.hpp"
#include "core/fork.hpp"
#include "native/native.hpp"
#include "onnx/defaults.hpp"
#include "onnx/signature.hpp"
#include "ort/ort.hpp"

namespace inloop::detail {
namespace {

/// Why these options need ONNX Runtime; empty if they don't.
std::string option_that_needs_ort(const OrtOptions& options) {
  if (!options.providers.empty()) return "execution providers were asked for";
  if (!options.profile_prefix.empty()) return "ONNX Runtime's profile was asked for";
  if (options.intra_op_threads != 1 || options.inter_op_threads != 1) return "several threads per call were asked for";
  return {};
}

std::vector<ValueInfo> pinned(std::vector<ValueInfo> inputs, const Options& options) {
  for (ValueInfo& input : inputs) {
    for (Dimension& axis : input.shape) {
      if (options.dimensions.contains(axis.name)) axis.length = options.dimensions.at(axis.name);
    }
  }
  return inputs;
}

}  // namespace

template <class Load>
void ModelState::load(const Load& steps) {
  try {
    const DelayFork delay;
    const HoldFloatTraps hold;
    steps();
  } catch (const Error& error) {
    fail(error.what());
  } catch (const std::bad_alloc&) {
    fail("out of memory while loading");
  }
  const auto index = [](const std::vector<ValueInfo>& values, Names& names) {
    for (std::size_t i = 0; i < values.size(); ++i) names.emplace(values[i].name, i);
  };
  index(signature.inputs, input_names_);
  index(signature.outputs, output_names_);
  index(inputs_with_defaults, default_names_);
}

ModelState::ModelState(onnx::Source from, Options with) : source(std::move(from)), options(std::move(with)) {
  load([&] {
    const onnx::Model model = onnx::parse(source);
    signature = onnx::signature(model, options.dimensions);
    inputs_with_defaults = pinned(onnx::inputs_with_defaults(source, model), options);
    metadata = model.metadata;
    if (!source.original.empty()) forest = this;
    choose_engine(model);
    if (engine == Engine::native && onnx::may_declare_a_traced_batch(signature)) {
      const std::vector<bool> follow = native::outputs_that_follow_rows(*program);
      for (std::size_t i = 0; i < follow.size(); ++i) {
        if (follow[i]) onnx::open_first_axis(signature, i);
      }
    }
  });
}

ModelState::ModelState(const ModelState& whole, const std::vector<ValueInfo>& overridden)
    : source{.name = whole.source.name}, options(whole.options), signature(whole.signature), whole_(&whole) {
  signature.inputs.insert(signature.inputs.end(), overridden.begin(), overridden.end());
  load([&] { choose_engine(reparse()); });
}

onnx::Model ModelState::reparse() const {
  onnx::Model model = onnx::reparse(whole_->source);
  for (std::size_t i = whole_->signature.inputs.size(); i < signature.inputs.size(); ++i) {
    const ValueInfo& input = signature.inputs[i];
    std::erase_if(model.graph.initializers, [&](const onnx::Tensor& tensor) { return tensor.name == input.name; });
    model.graph.inputs.push_back(input);
  }
  return model;
}

void ModelState::choose_engine(const onnx::Model& model) {
  engine_reason = options.engine == Engine::ort ? "the ort engine was asked for" : option_that_needs_ort(options.ort);
  if (engine_reason.empty()) {
    try {
      program = native::compile(model, reader(), signature, options);
      engine = Engine::native;
      return;
    } catch (const Error& error) {
      engine_reason = error.what();
    }
  }
  if (options.engine == Engine::native) inloop::fail("the native engine cannot run this model: ", engine_reason);
  try {
    program = ort::compile(whole_->source, model, signature, options);
  } catch (const Error& error) {
    if (options.engine == Engine::ort) throw;
    inloop::fail(error.what(), " (not run natively because ", engine_reason, ")");
  }
}

std::size_t ModelState::find(const Names& names, std::string_view name, const char* what,
                             const std::vector<ValueInfo>& all) const {
  const auto found = names.find(name);
  if (found != names.end()) return found->second;
  const bool of_inputs = &names == &input_names_;
  if (of_inputs && default_names_.contains(name)) {
    fail("input ", quote(name), " has a default, and can only be given by name in a call; the others are ",
         names_of(all));
  }
  fail("there is no ", what, " ", quote(name), "; the ", what, "s are ", names_of(all),
       of_inputs && !inputs_with_defaults.empty() ? ", and with a default " + names_of(inputs_with_defaults) : "");
}

std::size_t ModelState::any_input_index(std::string_view name) const {
  if (const auto found = input_names_.find(name); found != input_names_.end()) return found->second;
  const auto found = default_names_.find(name);
  return found != default_names_.end() ? first_default + found->second : input_index(name);
}

std::string names_of(const std::vector<ValueInfo>& values) {
  return values.empty() ? "none" : join(values, [](const ValueInfo& value) { return quote(value.name); });
}

}  // namespace inloop::detail
