// Keeps fork() away from a model that is being loaded.
#pragma once

namespace inloop {

/// While one lives, another thread's fork() waits. Loading takes locks, in this library and in ONNX Runtime, which a
/// child would inherit with no thread left to release them.
class DelayFork {
 public:
  DelayFork();
  DelayFork(const DelayFork&) = delete;
  DelayFork& operator=(const DelayFork&) = delete;
  ~DelayFork();
};

}  // namespace inloop
