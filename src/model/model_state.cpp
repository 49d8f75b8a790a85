#include "model/model_state.hpp"

#include <new>
#include <utility>

#include "native/native.hpp"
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

}  // namespace

ModelState::ModelState(onnx::Source from, Options with) : source(std::move(from)), options(std::move(with)) {
  try {
    const onnx::Model model = onnx::parse(source);
    signature = onnx::signature(model, options.dimensions);
    metadata = model.metadata;
    choose_engine(model);
  } catch (const Error& error) {
    fail(error.what());
  } catch (const std::bad_alloc&) {
    fail("out of memory while loading");
  }
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) input_names_.emplace(signature.inputs[i].name, i);
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) output_names_.emplace(signature.outputs[i].name, i);
}

void ModelState::choose_engine(const onnx::Model& model) {
  engine_reason = options.engine == Engine::ort ? "the ort engine was asked for" : option_that_needs_ort(options.ort);
  if (engine_reason.empty()) {
    try {
      program = native::compile(model, signature, options);
      engine = Engine::native;
      return;
    } catch (const Error& error) {
      engine_reason = error.what();
    }
  }
  if (options.engine == Engine::native) inloop::fail("the native engine cannot run this model: ", engine_reason);
  try {
    program = ort::compile(source, model, signature, options);
  } catch (const Error& error) {
    if (options.engine == Engine::ort) throw;
    inloop::fail(error.what(), " (not run natively because ", engine_reason, ")");
  }
}

std::size_t ModelState::find(const Names& names, std::string_view name, const char* what,
                             const std::vector<ValueInfo>& all) const {
  const auto found = names.find(name);
  if (found == names.end()) fail("there is no ", what, " ", quote(name), "; the ", what, "s are ", names_of(all));
  return found->second;
}

std::string names_of(const std::vector<ValueInfo>& values) {
  return values.empty() ? "none" : join(values, [](const ValueInfo& value) { return quote(value.name); });
}

}  // namespace inloop::detail
