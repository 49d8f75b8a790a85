// The proof that rows do not mix, step by step.
#include "native/passes/independent_rows.hpp"

#include <algorithm>
#include <cmath>

namespace inloop::native {
namespace {

class Proof {
 public:
  Proof(const Graph& graph, const Dim& rows) : rows_(rows), per_row_(graph.buffers.size()) {
    for (const Tensor& input : graph.inputs) per_row_[input.buffer->id] = input.rank() > 0 && input.shape[0] == rows;
  }

  /// A buffer is either the same for all rows, or one block for each row, in order. The step must take one of its
  /// parallel axes across the blocks, in every operand alike, and depend on the number of rows in no other way.
  bool holds_for(const Step& step) {
    if (varies(step.guard) || std::ranges::any_of(step.dims, [&](const Dim& dim) { return varies(dim); })) return false;
    const bool reads_rows =
        std::ranges::any_of(step.inputs, [&](const Tensor& input) { return per_row_[input.buffer->id]; });
    if (reads_rows ? !step.defines.empty() : step.publishes && !varies(step.inputs[0].size())) return false;
    for (const Tensor& output : step.outputs) per_row_[output.buffer->id] = reads_rows || varies(output.buffer->size);
    std::size_t axis = step.publishes ? 0 : none;
    for (const Tensors* operands : {&step.inputs, &step.outputs}) {
      for (const Tensor& operand : *operands) {
        if (!operand.buffer->scratch && !holds_for(operand, step.parallel_axes, axis)) return false;
      }
    }
    return !step.publishes || step.inputs[0].shape[0] == rows_;
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  bool varies(const Dim& dim) const { return (dim.roots() & rows_.roots()) != 0; }

  /// The part of a length that one row has.
  std::optional<Dim> share(const Dim& length) const {
    const std::optional<Dim> each = exact_quotient(length, rows_);
    return each && !varies(*each) ? each : std::nullopt;
  }

  bool holds_for(const Tensor& view, std::size_t parallel_axes, std::size_t& row_axis) const {
    const bool per_row = per_row_[view.buffer->id];
    const std::optional<Dim> block = per_row ? share(view.buffer->size) : Dim(0);
    bool has_rows = false;
    for (std::size_t axis = 0; axis < view.rank(); ++axis) {
      if (view.shape[axis] != 1 && varies(view.strides[axis])) return false;
      if (!varies(view.shape[axis])) continue;
      const std::optional<Dim> each = share(view.shape[axis]);
      if (axis >= parallel_axes || (row_axis != none && row_axis != axis) || !each ||
          *each * view.strides[axis] != block) {
        return false;
      }
      row_axis = axis;
      has_rows = true;
    }
    return !varies(view.offset) && (has_rows || !per_row);
  }

  Dim rows_;
  std::vector<bool> per_row_;
};

/// Which checks pass for this many rows, at likely values of the other roots.
std::vector<bool> verdicts(const Graph& graph, std::int64_t rows) {
  std::vector<std::int64_t> registers(graph.dims.registers(), 1);
  for (const Term& term : graph.dims.terms()) {
    const std::int64_t likely = term.reg == 1 ? rows : std::llround(term.hint);
    try {
      registers[term.reg] = term.kind == Term::Kind::root ? likely : evaluate(term, registers.data());
    } catch (const Error&) {
      registers[term.reg] = 0;  // Most terms are never used, and may overflow.
    }
  }
  std::vector<bool> passed;
  for (const Check& check : graph.checks) passed.push_back(evaluate(check.holds, registers.data()) != 0);
  return passed;
}

}  // namespace

bool rows_are_independent(const Graph& graph, bool may_share) {
  if (graph.inputs.empty() || graph.dims.terms().empty()) return false;
  const Dim rows(1, &graph.dims.terms().front());
  const auto has_rows = [&](const Tensor& input) { return input.rank() > 0 && input.shape[0] == rows; };
  const auto suits = [&](const Tensor& input) {
    return has_rows(input) || (may_share && (input.size().roots() & rows.roots()) == 0);
  };
  if (!std::ranges::all_of(graph.inputs, suits) || std::ranges::none_of(graph.inputs, has_rows)) return false;
  Proof proof(graph, rows);
  // The checks stay in force, so trying them only spares a batch an error that its rows would not meet.
  return std::ranges::all_of(graph.steps, [&](const Step& step) { return proof.holds_for(step); }) &&
         verdicts(graph, 1) == verdicts(graph, 2) && verdicts(graph, 1) == verdicts(graph, 61);
}

}  // namespace inloop::native
