// Generated inputs, and the comparison of the two engines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "context.hpp"
#include "tensor.hpp"

namespace inloop {

/// Which random events to make.
struct Sampling {
  std::size_t events = 100;
  std::uint64_t seed = 0;
  /// The lengths of named axes. The other dynamic axes vary from event to event.
  std::map<std::string, std::int64_t> dimensions = {};
  /// A dynamic first axis is taken for a batch of 1 up to this many rows, unless the model needs it longer.
  std::int64_t max_batch = 3;
};

/// The inputs of one call.
struct Event {
  std::vector<AnyTensor> inputs;  ///< In the model's order.
  std::shared_ptr<void> memory;   ///< Owns their elements.

  /// Copies the inputs into a context of the model.
  INLOOP_API void set_on(Context& context) const;
};

/// How far the engines are apart on one output. They agree on an event if both give one shape, equal integers, NaN and
/// infinities in the same places, and other values within 1e-5 + 1e-4 times the largest of their column. They also
/// agree where an evaluation in float64 shows that a larger difference is rounding.
struct Difference {
  std::string output;
  double worst = 0;               ///< The difference that is largest for its tolerance; infinite for shapes and NaNs.
  double tolerance = 0;           ///< What was allowed for that value.
  std::size_t disagreements = 0;  ///< The events that do not agree.
  // Of all events in which the engines differ: those in which this one is also past the tolerance from float64.
  std::size_t native_off = 0;
  std::size_t ort_off = 0;
  // What Precision::fast costs, if the model has it: each event's largest difference from Precision::exact, over the
  // largest value of this output in any event. Each row of a batch counts as an event. The fields above are for exact.
  double fast_median = 0;
  double fast_worst = 0;
};

struct Verification {
  std::vector<Difference> outputs;  ///< In the model's order.
  std::size_t events = 0;           ///< Those compared.
  /// Events that were left out because ONNX Runtime's own answer jumps as far when their inputs move by a few units in
  /// the last place, as at a near-tie in TopK.
  std::size_t unstable = 0;

  /// False too if most events were left out.
  bool agrees() const {
    for (const Difference& output : outputs) {
      if (output.disagreements != 0) return false;
    }
    return events != 0 && events >= unstable;
  }
};

}  // namespace inloop
