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

/// How far the engines are apart on one output. An event agrees if both give one shape, equal integers, NaN and
/// infinities in the same places, and other values within 1e-5 + 1e-4 times the largest that ONNX Runtime gives.
struct Difference {
  std::string output;
  double worst = 0;               ///< The largest absolute difference; infinite if shapes or NaNs differ.
  double tolerance = 0;           ///< What was allowed in that event.
  std::size_t disagreements = 0;  ///< The events that do not agree.
};

struct Verification {
  std::vector<Difference> outputs;  ///< In the model's order.
  std::size_t events = 0;           ///< Those compared.
  /// Generated events that were left out because ONNX Runtime's own answer moves past the tolerance when their inputs
  /// move by a few units in the last place, as at a near-tie in TopK.
  std::size_t unstable = 0;

  bool agrees() const {
    for (const Difference& output : outputs) {
      if (output.disagreements != 0) return false;
    }
    return events != 0;
  }
};

}  // namespace inloop
