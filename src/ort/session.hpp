// One ONNX Runtime session, which every context of a model shares.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/engine.hpp"
#include "onnx/source.hpp"
#include "ort/library.hpp"

namespace inloop::ort {

/// True for a dense tensor of numbers that is always there.
inline bool is_plain_tensor(const ValueInfo& info) {
  return info.kind == ValueKind::tensor && !info.optional && info.type != ElementType::string;
}

/// An output's axis: `length`, or if that is negative, the length of an input's axis.
struct AxisRule {
  std::int64_t length = -1;
  std::size_t input = 0;
  std::size_t axis = 0;
};

/// What is known of an output before any call.
struct OutputRule {
  /// Its shape, if the inputs' shapes give it. Only a forecast: models declare wrong shapes.
  std::optional<std::vector<AxisRule>> axes;
  /// Set if the output is one of the inputs, which ONNX Runtime would not copy to a bound buffer.
  std::optional<std::size_t> input;
  /// The first output of this name, which is nearly always this one.
  std::size_t first = 0;
};

class Session final : public Program {
 public:
  Session(const onnx::Source& source, const onnx::Model& model, const Signature& signature, const Options& options);
  ~Session() override;

  std::unique_ptr<Executor> executor(Ports& ports) const override;

  /// Running a session is safe from any thread, though not declared const.
  Ort::Session& handle() const { return handle_; }
  const Signature& signature() const { return signature_; }
  const OutputRule& rule(std::size_t output) const { return rules_[output]; }
  /// True if a provider other than the CPU's is in use, which may have memory of its own.
  bool uses_provider() const { return uses_provider_; }
  std::size_t max_output_bytes() const { return max_output_bytes_; }

 private:
  OutputRule find_rule(std::size_t output) const;

  const Signature& signature_;
  mutable Ort::Session handle_{nullptr};
  std::vector<OutputRule> rules_;
  bool uses_provider_ = false;
  std::size_t max_output_bytes_;
  pid_t process_;
  bool has_threads_;
};

}  // namespace inloop::ort
