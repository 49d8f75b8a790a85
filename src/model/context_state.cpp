#include "model/context_state.hpp"

#include <algorithm>
#include <new>

#include "core/convert.hpp"

namespace inloop::detail {

ContextState::ContextState(const ModelState& model, std::shared_ptr<const ModelState> owner)
    : owner_(std::move(owner)),
      model_(model),
      inputs_(model.signature.inputs.size()),
      shared_axes_(shared_axes(model.signature.inputs)) {
  for (const ValueInfo& info : model.signature.inputs) ports_.inputs.push_back({.tensor = {.type = info.type}});
  for (const ValueInfo& info : model.signature.outputs) {
    ports_.outputs.push_back({.tensor = {.type = info.type}, .active = true});
  }
  try {
    executor_ = model.program->executor(ports_);
  } catch (...) {
    rethrow_from_engine();
  }
  prepare_known_shapes();
}

void ContextState::prepare_known_shapes() {
  try {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      const ValueInfo& info = model_.signature.inputs[index];
      if (info.kind != ValueKind::tensor || info.optional || !info.has_shape) return;
      Shape shape;
      for (const Dimension& axis : info.shape) {
        if (!axis.is_fixed() && !shape.empty()) return;
        shape.push_back(axis.is_fixed() ? axis.length : 1);  // A dynamic first axis is most often a batch of one.
      }
      reshape(index, shape);
    }
    executor_->prepare();
  } catch (const Error&) {
    // The guess does not suit this model. If the caller's own shapes don't either, the run says so.
    return;
  }
}

void ContextState::unset(std::size_t index) {
  if (inputs_[index].lease == lease_) --given_;
  inputs_[index].lease = 0;
}

void ContextState::reshape(std::size_t index, const Shape& shape) {
  const ValueInfo& info = model_.signature.inputs[index];
  if (info.kind != ValueKind::tensor || !fits(shape, info)) reject_input(index, text(info.type, shape));
  Input& input = inputs_[index];
  const std::size_t limit = model_.options.max_workspace_bytes;
  // Empty axes count as 1 here, so that no product of lengths can overflow later.
  std::size_t extent = element_size(info.type);
  bool overflow = false;
  for (const std::int64_t length : shape)
    overflow |= __builtin_mul_overflow(extent, std::max<std::int64_t>(length, 1), &extent);
  if (overflow || extent > limit - (input_bytes_ - input.bytes)) {
    unset(index);
    model_.fail("input ", quote(info.name), " of shape ", shape, " would take the context past its limit of ", limit,
                " bytes; raise Options::max_workspace_bytes");
  }
  const std::size_t bytes = shape.count() == 0 ? 0 : extent;
  Port& port = ports_.inputs[index];
  if (info.type == ElementType::string) {
    input.strings.resize(std::max<std::size_t>(shape.count(), 1));
    port.tensor.data = input.strings.data();
  } else {
    input.storage.reserve(bytes);
    port.tensor.data = input.storage.data();
  }
  port.tensor.shape = shape;
  port.active = true;
  input_bytes_ += bytes - input.bytes;
  input.bytes = bytes;
  input.flat_count = -1;
  has_results_ = false;
  changed_ = true;
}

void ContextState::reshape_for(std::size_t index, const TensorRef& from) {
  const ValueInfo& info = model_.signature.inputs[index];
  const std::optional<Shape> shape =
      from.flat ? shape_of_flat(from.shape.count(), info) : with_leading_ones(from.shape, info);
  if (!shape || !fits(*shape, info)) reject_input(index, to_string(from));
  const AnyTensor& tensor = ports_.inputs[index].tensor;
  if (!tensor.data || *shape != tensor.shape) reshape(index, *shape);
  if (from.flat) inputs_[index].flat_count = from.shape[0];
}

void ContextState::convert_input(std::size_t index, const TensorRef& from) {
  const AnyTensor& tensor = ports_.inputs[index].tensor;
  if (!convertible(from.type, tensor.type)) reject_input(index, to_string(from));
  try {
    copy_in(from, tensor.data, tensor.type);
  } catch (const Error& error) {
    unset(index);
    model_.fail("input ", quote(model_.signature.inputs[index].name), ": ", error.what());
  }
}

void ContextState::check_inputs() const {
  const std::vector<ValueInfo>& infos = model_.signature.inputs;
  for (std::size_t index = 0; given_ != inputs_.size() && index < inputs_.size(); ++index) {
    if (inputs_[index].lease != lease_) {
      model_.fail("input ", quote(infos[index].name), " has not been set; it expects ", infos[index]);
    }
  }
  for (const SharedAxis& shared : shared_axes_) {
    const AnyTensor& tensor = ports_.inputs[shared.input].tensor;
    const std::int64_t expected = ports_.inputs[shared.other_input].tensor.shape[shared.other_axis];
    if (tensor.shape[shared.axis] == expected) continue;
    const ValueInfo& info = infos[shared.input];
    model_.fail("input ", quote(info.name), " expects ", info, ", got ", tensor.type, tensor.shape, ", but ",
                printable(info.shape[shared.axis].name), " is ", expected, " in input ",
                quote(infos[shared.other_input].name));
  }
}

void ContextState::fit_output(std::size_t index, TensorRef& to) const {
  const AnyTensor& result = output(index);
  if (to.type == result.type || convertible(result.type, to.type)) {
    if (holds(to, result.shape)) return;
    if (to.resize) to.resize(to, result.shape);
    if (holds(to, result.shape)) return;
  }
  std::string inputs;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const ValueInfo& info = model_.signature.inputs[i];
    inputs += text("; input ", quote(info.name), " expects ", info, " and got ", ports_.inputs[i].tensor.shape);
  }
  model_.fail("output ", quote(model_.signature.outputs[index].name), " is ", result.type, result.shape,
              ", which cannot be stored in ", to, inputs);
}

void ContextState::copy_output(std::size_t index, const TensorRef& to) const {
  const AnyTensor& result = ports_.outputs[index].tensor;
  if (is_plain(to, result.type)) {
    const std::size_t size = result.type == ElementType::float32 ? sizeof(float) : element_size(result.type);
    return copy_bytes(to.data, result.data, result.shape.count() * size);
  }
  try {
    copy_out(result.data, result.type, to);
  } catch (const Error& error) {
    model_.fail("output ", quote(model_.signature.outputs[index].name), ": ", error.what());
  }
}

std::vector<StepTime> ContextState::profile(int repeats) {
  if (repeats < 1) model_.fail("a profile needs at least one repeat, got ", repeats);
  run();
  try {
    return executor_->profile(repeats);
  } catch (...) {
    rethrow_from_engine();
  }
}

void ContextState::reject_input(std::size_t index, const std::string& got) {
  // The caller meant to replace this input, so its last contents must not be scored.
  unset(index);
  const ValueInfo& info = model_.signature.inputs[index];
  model_.fail("input ", quote(info.name), " expects ", info, ", got ", got);
}

void ContextState::reject_output(std::size_t index) const {
  const std::vector<ValueInfo>& infos = model_.signature.outputs;
  if (index >= infos.size()) model_.fail("there is no output ", index, "; the outputs are ", names_of(infos));
  model_.fail("output ", quote(infos[index].name), " is not ready: call run() after setting the inputs");
}

void ContextState::rethrow_from_engine() {
  changed_ = true;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    model_.fail("out of memory");
  } catch (const std::exception& error) {
    model_.fail(error.what());
  }
}

}  // namespace inloop::detail
