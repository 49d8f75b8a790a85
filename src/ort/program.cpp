// A model on the ort engine: one session for most events, and one for those that have an empty input.
//
// Some of ONNX Runtime's kernels leave their result unwritten, or end the process, when an operand is empty. Guarding
// them costs time, so the first session has guards only where the graph itself may have made an empty tensor.
#include <algorithm>
#include <mutex>

#include "core/float_traps.hpp"
#include "core/fork.hpp"
#include "core/text.hpp"
#include "ort/folding.hpp"
#include "ort/ort.hpp"
#include "ort/providers.hpp"
#include "ort/rewrite.hpp"
#include "ort/session.hpp"

namespace inloop::ort {
namespace {

/// IR versions 10 to 14 added element types, which ONNX Runtime refuses by themselves if it lacks them, annotations
/// that it may ignore, and in 10 the overloads of functions. Returns 0 if no older version can stand for the file's.
std::int64_t older_ir_version(const onnx::Model& model) {
  constexpr std::int64_t newest_known = 14;
  const auto is_overload = [](const onnx::Function& function) { return !function.overload.empty(); };
  const std::int64_t older = std::ranges::any_of(model.functions, is_overload) ? 10 : 9;
  return model.ir_version > older && model.ir_version <= newest_known ? older : 0;
}

bool says(std::string_view refusal, std::string_view words) { return refusal.find(words) != std::string_view::npos; }

/// ONNX Runtime's refusal of a model, with the remedy where it is a matter of versions.
std::string explain(std::string_view refusal, const onnx::Model& model) {
  const std::string message = text("ONNX Runtime ", library_version(), " cannot load the model");
  if (!says(refusal, "IR version") && !says(refusal, "official released onnx opset")) {
    return text(message, ": ", refusal);
  }
  const std::string opsets = join(model.opsets, [](const auto& opset) {
    return text(opset.first.empty() ? "ai.onnx" : quote(opset.first), " opset ", opset.second);
  });
  return text(message, ", which has IR version ", model.ir_version, " and ", opsets,
              "; export it for an older version, or set INLOOP_ORT_LIBRARY to a newer libonnxruntime.so (", refusal,
              ")");
}

class OrtProgram final : public Program {
 public:
  OrtProgram(const onnx::Source& source, const onnx::Model& model, const Signature& signature, Options options)
      : source_(source), signature_(signature), options_(std::move(options)), rewrite_(source, model, signature) {
    restrain_folding(model, options_.ort);
    std::string refusal;
    for (const std::int64_t ir_version : {std::int64_t{0}, older_ir_version(model)}) {
      if (!refusal.empty() && (ir_version == 0 || !says(refusal, "IR version"))) break;
      try {
        ir_version_ = ir_version;
        usual_ = load(false);
        return;
      } catch (const Ort::Exception& error) {
        refusal += text(refusal.empty() ? "" : text("; and as IR version ", ir_version, ": "), error.what());
      }
    }
    fail(explain(refusal, model));
  }

  std::unique_ptr<Executor> executor(Ports& ports) const override;

  bool has_session_for_empty() const { return rewrite_.has_guards_for_empty(); }

  std::unique_ptr<Executor> bind(Ports& ports, bool for_empty) const try {
    const DelayFork delay;
    if (!for_empty) return usual_->executor(ports, rewrite_.has_unguarded_nodes());
    const std::scoped_lock lock(mutex_);
    if (!guarded_) guarded_ = load(true);
    return guarded_->executor(ports, true);
  } catch (const Ort::Exception& error) {
    fail(error.what());
  }

 private:
  std::unique_ptr<const Session> load(bool for_empty) const {
    const std::optional<std::string> rewritten = rewrite_.bytes(for_empty, ir_version_);
    return std::make_unique<Session>(rewritten ? *rewritten : source_.bytes, signature_, options_,
                                     rewrite_.replaces_nodes(for_empty));
  }

  const onnx::Source& source_;
  const Signature& signature_;
  Options options_;
  Rewrite rewrite_;
  std::int64_t ir_version_ = 0;
  std::unique_ptr<const Session> usual_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Session> guarded_;  ///< Loaded on first need.
};

/// Passes each call to the binding that suits its inputs.
class ChoosingExecutor final : public Executor {
 public:
  ChoosingExecutor(const OrtProgram& program, Ports& ports) : program_(program), ports_(ports) {}

  void prepare() override {
    choose();
    bindings_[for_empty_]->prepare();
  }

  void run(bool changed) override try {
    const HoldFloatTraps hold;
    if (changed) choose();
    bindings_[for_empty_]->run(changed);
  } catch (...) {
    bindings_[for_empty_].reset();  // With it goes the memory that this event took.
    throw;
  }

 private:
  void choose() {
    for_empty_ = program_.has_session_for_empty() && has_empty_input(ports_);
    if (!bindings_[for_empty_]) bindings_[for_empty_] = program_.bind(ports_, for_empty_);
  }

  const OrtProgram& program_;
  Ports& ports_;
  bool for_empty_ = false;
  std::unique_ptr<Executor> bindings_[2];
};

std::unique_ptr<Executor> OrtProgram::executor(Ports& ports) const {
  return std::make_unique<ChoosingExecutor>(*this, ports);
}

}  // namespace

std::unique_ptr<Program> compile(const onnx::Source& source, const onnx::Model& model, const Signature& signature,
                                 const Options& options) try {
  refuse_graph_capture(options.ort);
  environment();  // Even destroying an empty handle calls ONNX Runtime.
  return std::make_unique<OrtProgram>(source, model, signature, options);
} catch (const Ort::Exception& error) {
  fail(explain(error.what(), model));
}

}  // namespace inloop::ort
