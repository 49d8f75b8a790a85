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
/// it alone. Null unless that can be proved. It may share the plan of `single`.
std::shared_ptr<const Program> compile_rows(const std::shared_ptr<const Program>& single, const ReadModel& read,
                                            const Signature& signature, const Options& options, RowAxis axis);

/// Whether the model provably gives each row of its inputs' dynamic first axis the results that the row has alone.
/// With `written_for_one`, a reshape to one row is read as one to all of them.
bool proves_rows(const onnx::Model& model, const Signature& signature, const Options& options, bool written_for_one);
/// Whether a program of either engine is a plan that shows the same by itself, for calls of every shape.
bool has_proved_rows(const Program& program);

/// Whether a program of either engine is a plan for which a call can fail only by its shapes, never by its values.
bool takes_any_values(const Program& program);

/// For each output of a result of compile(): whether its first axis is the dynamic first axis of an input.
std::vector<bool> outputs_that_follow_rows(const Program& program);

}  // namespace inloop::native
