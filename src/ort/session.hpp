// One ONNX Runtime session, which the contexts of a model share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/engine.hpp"
#include "ort/library.hpp"

namespace inloop::ort {

/// True for a dense tensor of numbers that is always there.
inline bool is_plain_tensor(const ValueInfo& info) {
  return info.kind == ValueKind::tensor && !info.optional && info.type != ElementType::string;
}

inline bool has_empty_input(const Ports& ports) {
  return std::ranges::any_of(
      ports.inputs, [](const Port& port) { return port.active && port.tensor.data && port.tensor.shape.count() == 0; });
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

class Session {
 public:
  /// With `own_operators`, the model may use those of operators.hpp. Throws ONNX Runtime's own exceptions too.
  Session(std::string_view bytes, const Signature& signature, const Options& options, bool own_operators);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// If an input is empty, or with `always_clear`, all memory that ONNX Runtime is given for a result holds zeros, and
  /// so nothing of an earlier event.
  std::unique_ptr<Executor> executor(Ports& ports, bool always_clear) const;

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
  std::int64_t process_;
  bool has_threads_;
};

}  // namespace inloop::ort
