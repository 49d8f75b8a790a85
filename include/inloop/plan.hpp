// The steps that the native engine runs, as a caller can list and time them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace inloop {

/// One step of the native engine's plan.
struct PlanStep {
  std::string description;          ///< "dense 16x32 + bias + relu -> float32[batch, 32]"
  std::vector<std::string> nodes;   ///< The ONNX nodes that it stands for.
  std::vector<std::size_t> after;   ///< The steps whose results it reads.
  std::vector<std::size_t> inputs;  ///< The model's inputs that it reads.
};

/// The time that one step of the native plan takes.
struct StepTime {
  std::size_t step;  ///< Its position in Model::plan().
  double seconds;
};

}  // namespace inloop
