// The interface between a model and the two engines.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "inloop/error.hpp"
#include "inloop/options.hpp"
#include "inloop/plan.hpp"
#include "inloop/tensor.hpp"
#include "inloop/tensor_ref.hpp"
#include "inloop/value_info.hpp"

namespace inloop {

/// A model's inputs and outputs, as its callers see them.
struct Signature {
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

/// A refusal that took long to reach, so that other inputs are not worth trying.
class EndlessLoop : public Error {
 public:
  using Error::Error;
};

/// Throws the error again, with its place before the message.
[[noreturn]] inline void rethrow_after(const std::string& place, const std::exception& error) {
  const std::string message = place + ": " + error.what();
  if (dynamic_cast<const EndlessLoop*>(&error)) throw EndlessLoop(message);
  throw Error(message);
}

/// One input or output of a context.
struct Port {
  AnyTensor tensor;
  /// An input: it has been set. An output: it is wanted, which an engine may ignore.
  bool active = false;
  bool absent = false;  ///< An optional output that has no value.
  /// A sequence's tensors; a map's keys and values; or the indices and values of a sparse input, whose dense shape is
  /// in `tensor`.
  std::vector<AnyTensor> parts;
};

/// Where a context and its executor meet. The context owns the inputs' memory, which is a core Storage and so aligned
/// and padded; the executor owns the outputs'.
struct Ports {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// The mutable state of one context. Errors are thrown without the model's name, which the context adds.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Allocates and binds for the inputs' present shapes, without reading their contents.
  virtual void prepare() = 0;
  /// Computes the outputs. The inputs have been checked against the signature. `changed` is false only if the last
  /// run succeeded and no port's address, shape or `active` has changed since.
  virtual void run(bool changed) = 0;
  /// Times the steps of the run that has just succeeded.
  virtual std::vector<StepTime> profile(int /*repeats*/) {
    throw Error("a per-step profile needs the native engine; on ort, set Options::ort.profile_prefix");
  }
};

/// A model compiled by one engine. Immutable.
class Program {
 public:
  virtual ~Program() = default;

  /// `ports` and this program outlive the executor.
  virtual std::unique_ptr<Executor> executor(Ports& ports) const = 0;
  virtual std::vector<PlanStep> plan() const { return {}; }
};

}  // namespace inloop
