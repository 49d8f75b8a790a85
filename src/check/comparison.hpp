// Comparing the two engines, one event at a time.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "check/values.hpp"
#include "inloop/model.hpp"

namespace inloop::detail {

class Comparison {
 public:
  /// `in_float64` makes the same model with float64 for float32. It is called when the engines first differ.
  Comparison(const Model& native, const Model& on_ort, std::function<Model()> in_float64);

  void add(const Event& event);
  const Verification& report() const { return report_; }

 private:
  /// A value on which the engines differ, and what nudging the inputs has shown about it.
  struct Suspect;

  /// Empty if the model fails in float64, as it may where an index is computed.
  std::vector<OutputValues> exact_results(const Event& event);
  /// Runs ONNX Runtime on inputs that are a few units in the last place away, until rounding explains every suspect.
  void nudge(const Event& event, const std::vector<OutputValues>& reference, std::vector<Suspect>& suspects);

  Model model_;
  Context native_;
  Context ort_;
  std::function<Model()> in_float64_;
  std::optional<Context> exact_;
  Verification report_;
};

}  // namespace inloop::detail
