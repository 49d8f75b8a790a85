// The native engine.
#pragma once

#include <functional>
#include <memory>

#include "core/engine.hpp"
#include "onnx/graph.hpp"

namespace inloop::native {

/// Gives a model's graph. A program may call it at any time, since a rare call needs a second plan.
using ReadModel = std::function<onnx::Model()>;

/// Throws an Error that says why, if the engine cannot run the model. The program keeps no pointer into `model`, which
/// is a result of `read`.
std::unique_ptr<Program> compile(const onnx::Model& model, const ReadModel& read, const Signature& signature,
                                 const Options& options);

/// The same, with float64 wherever the model has float32. It changes the types in `signature` to match.
std::unique_ptr<Program> compile_in_float64(const ReadModel& read, Signature& signature, const Options& options);

/// Where a table's rows go in the model's inputs and outputs.
enum class RowAxis : std::uint8_t {
  first,  ///< In the first axis, which is dynamic or has length 1.
  added,  ///< In a new axis before the model's own.
};

/// A program that takes any number of rows at once and gives each the bits that `single`, a result of compile(), gives
/// it alone. Null unless that can be proved. May be `single` itself.
std::shared_ptr<const Program> compile_rows(const std::shared_ptr<const Program>& single, const ReadModel& read,
                                            const Signature& signature, const Options& options, RowAxis axis);

}  // namespace inloop::native
