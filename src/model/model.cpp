#include "inloop/model.hpp"

#include "model/context_state.hpp"

namespace inloop {
namespace {

onnx::Source read(const std::string& path) {
  try {
    return onnx::read_source(path);
  } catch (const Error& error) {
    fail(printable(path), ": ", error.what());
  }
}

}  // namespace

Model::Model(std::shared_ptr<const detail::ModelState> state) : state_(std::move(state)) {}

Model::Model(const std::string& path, const Options& options)
    : Model(std::make_shared<detail::ModelState>(read(path), options)) {}

Model Model::from_bytes(std::string_view bytes, const Options& options, const std::string& name) {
  return Model(std::make_shared<detail::ModelState>(onnx::Source{.name = name, .bytes = std::string(bytes)}, options));
}

const std::string& Model::name() const { return state_->source.name; }
const Options& Model::options() const { return state_->options; }
Engine Model::engine() const { return state_->engine; }
const std::string& Model::engine_reason() const { return state_->engine_reason; }
std::vector<PlanStep> Model::plan() const { return state_->program->plan(); }
const std::map<std::string, std::string>& Model::metadata() const { return state_->metadata; }
const std::vector<ValueInfo>& Model::inputs() const { return state_->signature.inputs; }
const std::vector<ValueInfo>& Model::outputs() const { return state_->signature.outputs; }
std::size_t Model::input_index(std::string_view name) const { return state_->input_index(name); }
std::size_t Model::output_index(std::string_view name) const { return state_->output_index(name); }

Context Model::context() const { return Context(std::make_unique<detail::ContextState>(*state_, state_)); }
Lease Model::lease() const { return Lease(state_->pool.claim(*state_)); }

}  // namespace inloop
