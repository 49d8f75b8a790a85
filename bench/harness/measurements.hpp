// The measurements that the harness offers.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "contender.hpp"
#include "inloop/options.hpp"
#include "timing.hpp"

namespace bench {

using Figures = std::map<std::string, double>;

struct Outcome {
  Times times;
  std::size_t wrong_events = 0;
  std::string error;  ///< Why the contender could not run.
};

/// Checks and times contenders, given by name with a peer's plugin or, for a built-in one, an empty path.
std::map<std::string, Outcome> compare(const Case& subject, const std::map<std::string, std::string>& contenders,
                                       const Rules& rules);

// These three take a model from float32[1, features] to float32[1, scores].

/// Seconds per call through a context, and through the tuple call.
Figures call_overhead(const Case& subject, const Rules& rules);
/// Calls per second on one thread and on two, through one model's pool.
Figures thread_scaling(const Case& subject, const Rules& rules);
/// Seconds per row, in a table of all the events.
Figures batch(const Case& subject, const Rules& rules);

/// Seconds per row in each precision, when tables of the inputs are scored in calls of each size.
Figures table_sizes(const std::string& path, const std::vector<Tensor>& inputs, const std::vector<std::int64_t>& sizes,
                    const Rules& rules);
/// Seconds per call when each event follows another, and when each is repeated.
Figures ragged_overhead(const Case& subject, const Rules& rules);
/// Seconds to load on the native engine, and to create an ONNX Runtime session.
Figures load_times(const std::string& model);
/// The cost of loading a model and scoring on `contexts` contexts: seconds, and the growth in resident bytes at its
/// peak and at the end.
Figures footprint(const Case& subject, inloop::Engine engine, std::size_t contexts);

}  // namespace bench
