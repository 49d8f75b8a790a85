// Setting a context's inputs. One that is refused is left unset: the caller meant to replace it, so its last contents
// must not be scored.
#include <algorithm>
#include <span>
#include <utility>

#include "core/element.hpp"
#include "model/context_state.hpp"

namespace inloop::detail {

void ContextState::unset(std::size_t index) {
  if (is_given(index)) --given_;
  inputs_[index].lease = inputs_[index].failed_in = 0;
}

void ContextState::clear_input(std::size_t index) {
  const auto [holder, position] = holder_of(index);
  holder.unset(position);
}

/// Unlike an input that is merely unset, this one is not taken as absent, nor filled from a state.
void ContextState::mark_failed(std::size_t index) {
  unset(index);
  inputs_[index].failed_in = lease_;
}

void ContextState::reject_input(std::size_t index, const std::string& got) {
  mark_failed(index);
  const ValueInfo& info = model_.signature.inputs[index];
  model_.fail("input ", quote(info.name), " expects ", info, ", got ", got);
}

void ContextState::reject_size(std::size_t index, const Shape& shape) {
  mark_failed(index);
  model_.fail("input ", quote(model_.signature.inputs[index].name), " of shape ", shape,
              " would take the context past its limit of ", model_.options.max_workspace_bytes,
              " bytes; raise Options::max_workspace_bytes");
}

/// Counts an input as `kept` bytes and one more tensor, if the context's limit allows.
[[gnu::always_inline]] inline void ContextState::claim_bytes(std::size_t index, std::size_t kept,
                                                             std::size_t element_bytes, const Shape& shape) {
  Input& input = inputs_[index];
  // Empty axes count as 1 here, so that no product of lengths can overflow later.
  std::size_t extent = element_bytes;
  bool overflow = false;
  bool empty = false;
  for (const std::int64_t length : shape) {
    overflow |= __builtin_mul_overflow(extent, std::max<std::int64_t>(length, 1), &extent);
    empty |= length == 0;
  }
  const auto room = [&] { return model_.options.max_workspace_bytes - (input_bytes_ - input.bytes) - kept; };
  if (overflow || extent > room()) [[unlikely]] {
    if (!overflow && !owner_) forget_unset_inputs(index);
    if (overflow || extent > room()) reject_size(index, shape);
  }
  input_bytes_ -= input.bytes;
  input.bytes = kept + (empty ? 0 : extent);
  input_bytes_ += input.bytes;
}

/// In a pooled context they are the last event's, which must not count against this one.
void ContextState::forget_unset_inputs(std::size_t but) {
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (index == but || is_given(index)) continue;
    input_bytes_ -= std::exchange(inputs_[index].bytes, 0);
    ports_.inputs[index].tensor.data = nullptr;
  }
}

void ContextState::note_growth() {
  if (std::exchange(grown_, true)) return;
  for (Input& input : inputs_) input.proven_bytes = input.buffer.capacity();
}

void ContextState::undo_growth() noexcept {
  if (overrides_) overrides_->undo_growth();
  if (!std::exchange(grown_, false)) return;
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    Input& input = inputs_[index];
    if (input.buffer.capacity() == input.proven_bytes && input.parts.empty()) continue;
    input_bytes_ -= std::exchange(input.bytes, 0);
    ports_.inputs[index].tensor.data = nullptr;
    ports_.inputs[index].parts.clear();
    input.parts.clear();
    input.buffer.shrink(input.proven_bytes);
    changed_ = true;
  }
}

void ContextState::reject_shape(std::size_t index, ElementType type, const Shape& shape) {
  reject_input(index, text(type, shape, is_listed(type) ? "" : "; that element type is not supported"));
}

// A ragged input comes here in every call.
void ContextState::reshape(std::size_t index, const Shape& shape) {
  const ValueInfo& info = model_.signature.inputs[index];
  Input& input = inputs_[index];
  if (input.element_bytes == 0 || !fits(shape, info)) reject_shape(index, info.type, shape);
  claim_bytes(index, 0, input.element_bytes, shape);

  Port& port = ports_.inputs[index];
  has_results_ = false;
  changed_ = true;
  input.flat_count = -1;
  port.active = true;
  if (port.tensor.shape.size() == shape.size()) {
    // Copying the whole shape would wait for the caller's narrower stores.
    for (std::size_t axis = 0; axis < shape.size(); ++axis) port.tensor.shape[axis] = shape[axis];
  } else {
    port.tensor.shape = shape;
  }
  if (port.tensor.data && input.buffer.holds_numbers(input.bytes)) return;
  try {
    note_growth();
    port.tensor.data = input.buffer.reserve(info.type, shape.count());
  } catch (...) {
    port.tensor.data = nullptr;
    mark_failed(index);
    rethrow_from_engine();
  }
}

void ContextState::reshape_for(std::size_t index, const TensorRef& from) {
  const std::optional<Shape> shape = shape_for(from, model_.signature.inputs[index]);
  if (!shape) reject_input(index, to_string(from));
  const AnyTensor& tensor = ports_.inputs[index].tensor;
  if (!tensor.data || *shape != tensor.shape) reshape(index, *shape);
  if (from.flat) inputs_[index].flat_count = from.shape[0];
}

void ContextState::convert_input(std::size_t index, const TensorRef& from, const AnyTensor& to) {
  if (!convertible(from.type, to.type)) reject_input(index, to_string(from));
  try {
    copy_in(from, to.data, to.type);
    if (model_.forest) keep_float64(from);
  } catch (const Error& error) {
    mark_failed(index);
    model_.fail("input ", quote(model_.signature.inputs[index].name), ": ", error.what());
  }
}

void ContextState::begin_parts(std::size_t index, ValueKind kind) {
  if (index >= inputs_.size()) {
    const auto [holder, position] = holder_of(index);
    return holder.begin_parts(position, kind);  // It throws, since a default is a dense tensor.
  }
  mark_failed(index);
  if (model_.signature.inputs[index].kind != kind) {
    reject_input(index, kind == ValueKind::sequence ? "a sequence"
                        : kind == ValueKind::map    ? "a map"
                                                    : "a sparse tensor");
  }
  input_bytes_ -= std::exchange(inputs_[index].bytes, 0);
  ports_.inputs[index].parts.clear();
  has_results_ = false;
  changed_ = true;
}

AnyTensor ContextState::add_part(std::size_t index, ElementType type, const Shape& shape) {
  Input& input = inputs_[index];
  std::vector<AnyTensor>& parts = ports_.inputs[index].parts;
  if (!is_listed(type)) reject_shape(index, type, shape);
  claim_bytes(index, input.bytes, element_size(type), shape);
  note_growth();
  if (input.parts.size() == parts.size()) input.parts.emplace_back();
  return parts.emplace_back(AnyTensor{input.parts[parts.size()].reserve(type, shape.count()), type, shape});
}

void ContextState::end_parts(std::size_t index) {
  ports_.inputs[index].active = true;
  mark_given(index);
}

void ContextState::append_tensor(std::size_t index, const TensorRef& from) {
  const ValueInfo& info = model_.signature.inputs[index];
  const std::optional<Shape> shape = shape_for(from, info);
  if (!shape) reject_input(index, text(from, " as element ", ports_.inputs[index].parts.size()));
  convert_input(index, from, add_part(index, info.type, *shape));
}

void ContextState::set_map(std::size_t index, const TensorRef& keys, const TensorRef& values) {
  begin_parts(index, ValueKind::map);
  const std::size_t count = keys.shape.count();
  if (count != values.shape.count()) reject_input(index, text(count, " keys and ", values.shape.count(), " values"));
  convert_input(index, keys,
                add_part(index, keys.type == ElementType::string ? keys.type : ElementType::int64, {count}));
  convert_input(index, values, add_part(index, model_.signature.inputs[index].type, {count}));
  end_parts(index);
}

void ContextState::set_sparse(std::size_t index, const Shape& shape, const TensorRef& indices,
                              const TensorRef& values) {
  begin_parts(index, ValueKind::sparse_tensor);
  const ValueInfo& info = model_.signature.inputs[index];
  if (!fits(shape, info)) reject_input(index, text("a sparse tensor of shape ", shape));
  const std::size_t count = values.shape.count();
  const bool positions = indices.shape.count() == count && (indices.shape.size() == 1 || shape.size() == 1);
  if (!positions && indices.shape != Shape{count, shape.size()} && indices.shape != Shape{count * shape.size()}) {
    reject_input(index, text(count, " values with the indices ", indices));
  }
  // A matrix gets rows and columns, which ONNX Runtime's operators insist on; any other rank can only have positions.
  const std::size_t width = shape.size() == 2 ? 2 : 1;
  const AnyTensor stored = add_part(index, ElementType::int64, {count * width});
  std::vector<std::int64_t> given(indices.shape.count());
  convert_input(index, indices, {given.data(), ElementType::int64, {}});
  const Shape bounds = positions ? Shape{shape.count()} : shape;
  std::int64_t previous = -1;
  for (std::size_t i = 0; i < count; ++i) {
    const auto position = position_in(bounds, std::span(given).subspan(i * bounds.size(), bounds.size()));
    if (!position) reject_input(index, text("an index outside ", shape, " for value ", i));
    if (std::exchange(previous, *position) >= *position) reject_input(index, text("indices out of order at value ", i));
    auto* const to = static_cast<std::int64_t*>(stored.data) + i * width;
    to[0] = width == 2 ? *position / shape[1] : *position;
    if (width == 2) to[1] = *position % shape[1];
  }
  convert_input(index, values, add_part(index, info.type, {count}));
  ports_.inputs[index].tensor.shape = shape;
  end_parts(index);
}

}  // namespace inloop::detail
