// Loading a Model, and what it tells of itself.
#include "inloop/model.hpp"

#include "formats/formats.hpp"
#include "inloop/convert.hpp"
#include "model/context_state.hpp"

namespace inloop {
namespace {

onnx::Source read(const std::string& path) {
  return naming(path, [&] { return onnx::read_source(path, formats::check_start); });
}

/// The source keeps the ONNX, so that a serialized model stays as it is when a reader changes.
std::shared_ptr<const detail::ModelState> load(onnx::Source source, const Options& options) {
  naming(source.name, [&] { formats::make_onnx(source, options); });
  return std::make_shared<detail::ModelState>(std::move(source), options);
}

}  // namespace

Model::Model(std::shared_ptr<const detail::ModelState> state) : state_(std::move(state)) {}

Model::Model(const std::string& path, const Options& options) : Model(load(read(path), options)) {}

Model Model::from_bytes(std::string_view bytes, const Options& options, const std::string& name) {
  return Model(load({.name = name, .bytes = std::string(bytes)}, options));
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

std::vector<std::string> detail::files_of(const Model& model) {
  std::vector<std::string> paths = onnx::files_of(ModelState::of(model).source);
  const OrtOptions& ort = model.options().ort;
  paths.insert(paths.end(), ort.custom_op_libraries.begin(), ort.custom_op_libraries.end());
  return paths;
}

std::string to_onnx(const std::string& path, const Options& options) {
  onnx::Source source = read(path);
  naming(source.name, [&] {
    const bool is_converted = formats::make_onnx(source, options);
    const onnx::Model model = onnx::parse(source);
    if (!is_converted) fail("this is an ONNX model already");
    if (const auto doubt = model.metadata.find(formats::doubt_key); doubt != model.metadata.end()) fail(doubt->second);
  });
  return std::move(source.bytes);
}

}  // namespace inloop
