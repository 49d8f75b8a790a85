// Keeps ONNX Runtime from changing a thread's floating-point mode.
#pragma once

#include <cfenv>

namespace inloop::ort {

/// Restores the thread's floating-point mode. ONNX Runtime's first session clears flush-to-zero, and the libraries of
/// providers may set it.
class KeepFloatMode {
 public:
  KeepFloatMode() { std::fegetenv(&saved_); }
  KeepFloatMode(const KeepFloatMode&) = delete;
  KeepFloatMode& operator=(const KeepFloatMode&) = delete;
  ~KeepFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace inloop::ort
