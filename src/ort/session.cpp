// One ONNX Runtime session, which the contexts of a model share.
#include "ort/session.hpp"

#include <algorithm>
#include <atomic>
#include <string>

#include "core/fork.hpp"
#include "core/os.hpp"
#include "core/text.hpp"
#include "ort/float_mode.hpp"
#include "ort/operators.hpp"
#include "ort/providers.hpp"
#include "ort/scratch.hpp"

namespace inloop::ort {
namespace {

GraphOptimizationLevel level_of(Optimization optimization) {
  switch (optimization) {
    case Optimization::none:
      return ORT_DISABLE_ALL;
    case Optimization::basic:
      return ORT_ENABLE_BASIC;
    case Optimization::extended:
      return ORT_ENABLE_EXTENDED;
    case Optimization::all:
      break;
  }
  return ORT_ENABLE_ALL;
}

Ort::SessionOptions session_options(const Options& options) {
  const OrtOptions& ort = options.ort;
  if (ort.intra_op_threads < 0 || ort.inter_op_threads < 0) fail("a number of threads cannot be negative");
  Ort::SessionOptions session;
  session.SetIntraOpNumThreads(ort.intra_op_threads).SetInterOpNumThreads(ort.inter_op_threads);
  session.SetExecutionMode(ort.inter_op_threads == 1 ? ORT_SEQUENTIAL : ORT_PARALLEL);
  session.SetGraphOptimizationLevel(level_of(ort.optimization));
  // Each takes a lock that all threads share, and a memory pattern is kept for every shape ever seen.
  session.DisableCpuMemArena().DisableMemPattern();
  // Failures reach the caller as exceptions, and some are only our own probing of an output's shape.
  session.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  for (const auto& [name, length] : options.dimensions) {
    Ort::ThrowOnError(Ort::GetApi().AddFreeDimensionOverrideByName(session, name.c_str(), length));
  }
  for (const auto& [key, value] : ort.config) session.AddConfigEntry(key.c_str(), value.c_str());
  for (const std::string& path : ort.custom_op_libraries) session.RegisterCustomOpsLibrary(path.c_str());
  for (OrtCustomOpDomain* domain : ort.custom_op_domains) {
    if (!domain) fail("a custom operator domain is null");
    session.Add(domain);
  }
  if (!ort.profile_prefix.empty()) session.EnableProfiling(ort.profile_prefix.c_str());
  return session;
}

std::optional<AxisRule> find_axis(const std::vector<ValueInfo>& inputs, std::string_view name) {
  for (std::size_t input = 0; input < inputs.size() && !name.empty(); ++input) {
    if (!is_plain_tensor(inputs[input])) continue;
    const auto& shape = inputs[input].shape;
    const auto found = std::ranges::find(shape, name, &Dimension::name);
    if (found != shape.end()) return AxisRule{-1, input, static_cast<std::size_t>(found - shape.begin())};
  }
  return std::nullopt;
}

}  // namespace

Session::Session(std::string_view bytes, const Signature& signature, const Options& options, bool own_operators)
    : signature_(signature), max_output_bytes_(options.max_workspace_bytes), process_(os::process_id()) {
  const KeepFloatMode keep;
  Ort::SessionOptions settings = session_options(options);
  uses_provider_ = add_providers(settings, options.ort.providers);
  has_threads_ = uses_provider_ || options.ort.intra_op_threads != 1 || options.ort.inter_op_threads != 1;

  if (own_operators) settings.Add(ort::own_operators());
  std::optional<Scratch::Offer> offer;
  if (!uses_provider_) offer.emplace(settings);
  handle_ = Ort::Session(environment(), bytes.data(), bytes.size(), settings);
  static std::atomic_flag loaded_before;
  if (!loaded_before.test_and_set() || uses_provider_ || !options.ort.custom_op_libraries.empty()) watch_for_exit();

  for (std::size_t output = 0; output < signature.outputs.size(); ++output) rules_.push_back(find_rule(output));
}

Session::~Session() {
  // A forked child lacks the threads that the session would wait for.
  if (is_exiting() || (has_threads_ && os::process_id() != process_)) handle_.release();
  if (!handle_) return;
  const DelayFork delay;
  handle_ = Ort::Session(nullptr);
}

OutputRule Session::find_rule(std::size_t output) const {
  const auto& [inputs, outputs] = signature_;
  const ValueInfo& info = outputs[output];
  OutputRule rule;
  rule.first = static_cast<std::size_t>(std::ranges::find(outputs, info.name, &ValueInfo::name) - outputs.begin());
  if (!is_plain_tensor(info)) return rule;
  if (const auto same = std::ranges::find(inputs, info.name, &ValueInfo::name); same != inputs.end()) {
    rule.input = static_cast<std::size_t>(same - inputs.begin());
    return rule;
  }

  // What ONNX Runtime has inferred is more often right, and more often complete, than what the file declares.
  const Ort::TypeInfo type = handle_.GetOutputTypeInfo(output);
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) return rule;
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  const std::vector<std::int64_t> lengths = tensor.GetShape();
  const bool rank_unknown = lengths.empty() && !(info.has_shape && info.shape.empty());
  if (rank_unknown || lengths.size() > Shape::max_rank) return rule;
  std::vector<const char*> names(lengths.size());
  tensor.GetSymbolicDimensions(names.data(), names.size());
  std::vector<AxisRule> axes;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const auto found = lengths[axis] >= 0 ? AxisRule{lengths[axis]} : find_axis(inputs, names[axis]);
    if (!found) return rule;
    axes.push_back(*found);
  }
  rule.axes = std::move(axes);
  return rule;
}

}  // namespace inloop::ort
