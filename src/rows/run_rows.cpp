// Scoring a table of independent rows.
#include <algorithm>
#include <array>
#include <memory_resource>
#include <vector>

#include "core/convert.hpp"
#include "core/threads.hpp"
#include "inloop/model.hpp"
#include "rows/batching.hpp"
#include "rows/row_view.hpp"

namespace inloop::detail {
namespace {

/// `whole`, or its variant that takes the inputs whose defaults these override.
const ModelState& model_for(const ModelState& whole, TensorRefs inputs) {
  std::vector<std::size_t> overridden;
  for (std::size_t i = 0; i < inputs.size && !whole.inputs_with_defaults.empty(); ++i) {
    const std::size_t index = inputs[i].name.empty() ? i : whole.any_input_index(inputs[i].name);
    if (index >= first_default) overridden.push_back(index - first_default);
  }
  if (overridden.empty()) return whole;  // NOLINT(bugprone-return-const-ref-from-parameter): never a temporary
  check_list(whole, inputs, "input", whole.signature.inputs);
  std::ranges::sort(overridden);
  return whole.overridden_models.find(whole, overridden);
}

/// One call of run_rows.
class RowCall {
 public:
  RowCall(const ModelState& whole, TensorRefs inputs, TensorRefs outputs)
      : model_(model_for(whole, inputs)), first_override_(whole.signature.inputs.size()), given_outputs_(outputs) {
    check_list(model_, inputs, "input", model_.signature.inputs);
    check_list(model_, outputs, "output", model_.signature.outputs);
    outputs_.reserve(outputs.size);
    for (std::size_t i = 0; i < outputs.size; ++i) {
      outputs_.emplace_back(outputs[i].name.empty() ? i : model_.output_index(outputs[i].name));
    }
    view_inputs(inputs);
    choose_chunks();
  }

  void run(unsigned threads) {
    if (rows_ == 0) return shape_empty_outputs();
    // The first chunk gives the outputs their shapes, so it runs before any other.
    run_chunk(0);
    if (threads != 1 && rows_ > 2 * chunk_) {
      run_in_threads((rows_ - 1) / chunk_, threads, [this](std::int64_t i, unsigned) { run_chunk((i + 1) * chunk_); });
    } else {
      for (std::int64_t first = chunk_; first < rows_; first += chunk_) run_chunk(first);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const TensorRef& given = given_outputs_[i];
      if (given.copy_bits) given.copy_bits(given, static_cast<bool*>(outputs_[i].tensor.data), true);
    }
  }

 private:
  void view_inputs(TensorRefs inputs) {
    inputs_.reserve(inputs.size);
    std::optional<std::int64_t> rows;
    for (std::size_t i = 0; i < inputs.size; ++i) {
      inputs_.emplace_back(inputs[i].name.empty() ? i : model_.input_index(inputs[i].name));
      const bool may_be_shared = inputs_[i].index >= first_override_ && first_override_ != 0;
      if (!rows && !may_be_shared) rows = count_rows(inputs[i], model_.signature.inputs[inputs_[i].index]);
    }
    if (inputs.size == 0) model_.fail("run_rows needs at least one input");
    if (!rows) {
      const ValueInfo& info = model_.signature.inputs[inputs_[0].index];
      model_.fail("input ", quote(info.name), " expects a table of rows of ", info, ", got ", inputs[0],
                  ", which does not tell the number of rows");
    }
    rows_ = *rows;
    for (std::size_t i = 0; i < inputs.size; ++i) {
      if (inputs_[i].index >= first_override_) {
        view_override(model_, needs_copy(inputs[i]) ? copy_of(inputs[i]) : inputs[i], rows_, inputs_[i]);
      } else if (needs_copy(inputs[i])) {
        view_input(model_, copy_of(inputs[i]), rows_, inputs_[i]);
      } else {
        view_input(model_, inputs[i], rows_, inputs_[i]);
      }
    }
  }

  /// Packed bools cannot be sliced, and an input that is also an output would be overwritten before it is read.
  bool needs_copy(const TensorRef& input) const {
    for (std::size_t i = 0; i < given_outputs_.size; ++i) {
      if (input.data && input.data == given_outputs_[i].data) return true;
    }
    return input.copy_bits != nullptr;
  }

  TensorRef copy_of(const TensorRef& input) {
    if (input.type == ElementType::string) model_.fail("strings cannot be both an input and an output of run_rows");
    TensorRef copy{.type = input.type, .flat = input.flat, .shape = input.shape};
    copy.data = memory_.allocate(input.shape.count() * element_size(input.type));
    copy_in(input, copy.data, copy.type);
    return copy;
  }

  void choose_chunks() {
    std::size_t bytes = 0;
    std::size_t added = 0;
    for (const RowView& input : inputs_) {
      bytes += input.tensor.shape.count() * sizeof(float);
      added += input.axis_added ? 1 : 0;
    }
    all_added_ = added == inputs_.size();
    if (rows_ < 2) return;
    row_bytes_ = (static_cast<std::int64_t>(bytes) + rows_ - 1) / rows_;
    chunk_ = rows_per_call(rows_, row_bytes_);
    if (chunk_ > 1 && (all_added_ || added == 0)) {
      batched_ = model_.row_models.find(model_, all_added_ ? native::RowAxis::added : native::RowAxis::first);
    }
    // Row by row a chunk is only the unit of work of a thread, and a slow model should get many.
    if (!batched_) chunk_ = std::min(chunk_, 1 + rows_ / 1024);
  }

  void run_chunk(std::int64_t first) {
    poll_interrupt();
    const auto call = [this](ContextState& context, std::int64_t row, std::int64_t count) {
      select_outputs(context);
      count == 1 ? run_alone(context, row) : run_together(context, row, count);
    };
    Batcher(model_, batched_, call).run(first, std::min(chunk_, rows_ - first), row_bytes_);
  }

  void select_outputs(ContextState& context) const {
    if (outputs_.size() == model_.signature.outputs.size()) return;
    context.want_outputs(false);
    for (const RowView& output : outputs_) context.want_output(output.index);
  }

  void run_together(ContextState& context, std::int64_t first, std::int64_t count) {
    for (const RowView& input : inputs_) {
      if (count == rows_) {
        context.set_input(input.index, input.tensor);
      } else {
        context.set_input(input.index, input.slice(first, count));
      }
    }
    context.run();
    for (std::size_t i = 0; i < outputs_.size(); ++i) store(context, i, context.output(outputs_[i].index).shape, first);
  }

  void run_alone(ContextState& context, std::int64_t row) {
    try {
      for (const RowView& input : inputs_) context.set_input(input.index, input.row(row));
      context.run();
    } catch (const Error& error) {
      fail(error.what(), " (in row ", row, ")");
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Shape& result = context.output(outputs_[i].index).shape;
      if (!all_added_ && !result.empty() && result[0] == 1) {
        store(context, i, result, row);
      } else {
        Shape part{1};
        for (const std::int64_t length : result) part.push_back(length);
        store(context, i, part, row);
      }
    }
  }

  /// `part` is the shape of the context's result, with its rows as the first axis.
  void store(const ContextState& context, std::size_t i, const Shape& part, std::int64_t first) {
    RowView& output = outputs_[i];
    if (part[0] == rows_) {
      shape_output(i, part);
      return context.copy_output(output.index, output.tensor);
    }
    Shape whole = part;
    whole[0] = rows_;
    if (first == 0) {
      shape_output(i, whole);
    } else if (whole != output.tensor.shape) {
      model_.fail("output ", quote(model_.signature.outputs[output.index].name), " has the shape ",
                  output.slice(0, 1).shape, " in row 0 and another in row ", first, ", so it is not a table");
    }
    context.copy_output(output.index, output.slice(first, part[0]));
  }

  void shape_output(std::size_t i, const Shape& whole) {
    RowView& output = outputs_[i];
    view_output(model_, given_outputs_[i], whole, output);
    if (!output.tensor.copy_bits) return;
    output.tensor.copy_bits = nullptr;
    output.tensor.data = memory_.allocate(whole.count());
  }

  /// With no row to run, the shapes come from the model's description.
  void shape_empty_outputs() {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const std::vector<Dimension>& axes = model_.signature.outputs[outputs_[i].index].shape;
      const bool has_batch_axis = !all_added_ && !axes.empty() && (!axes[0].is_fixed() || axes[0].length == 1);
      Shape whole{0};
      for (std::size_t axis = has_batch_axis ? 1 : 0; axis < axes.size(); ++axis) {
        whole.push_back(axes[axis].is_fixed() ? axes[axis].length : length_in_inputs(axes[axis].name));
      }
      view_output(model_, given_outputs_[i], whole, outputs_[i]);
    }
  }

  std::int64_t length_in_inputs(const std::string& name) const {
    for (const RowView& input : inputs_) {
      const std::vector<Dimension>& axes = model_.signature.inputs[input.index].shape;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (!name.empty() && axes[axis].name == name) return input.tensor.shape[axis + (input.axis_added ? 1 : 0)];
      }
    }
    return 0;
  }

  const ModelState& model_;
  std::size_t first_override_;  ///< Inputs from this one on have a default in the caller's model.
  TensorRefs given_outputs_;
  /// Room for some sixty tensors, so that an event's call does not allocate.
  std::array<std::byte, 16384> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size(), std::pmr::new_delete_resource()};
  std::pmr::vector<RowView> inputs_{&memory_};
  std::pmr::vector<RowView> outputs_{&memory_};
  std::int64_t rows_ = 0;
  std::int64_t row_bytes_ = 1;
  std::int64_t chunk_ = 1;
  bool all_added_ = false;
  const ModelState* batched_ = nullptr;
};

}  // namespace
}  // namespace inloop::detail

void inloop::Model::run_rows(TensorRefs inputs, TensorRefs outputs, unsigned threads) const {
  detail::RowCall(*state_, inputs, outputs).run(threads);
}
