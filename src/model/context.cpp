// The public methods of Context.
#include "inloop/context.hpp"

#include "model/call.hpp"

namespace inloop {

Context::Context(std::unique_ptr<detail::ContextState> state) : state_(std::move(state)) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

detail::ContextState& Context::state() const {
  if (!state_) [[unlikely]] {
    fail("this context has been moved from");
  }
  return *state_;
}

std::size_t Context::input_index(std::string_view name) const { return state().model().any_input_index(name); }
std::size_t Context::output_index(std::string_view name) const { return state().model().output_index(name); }

void* Context::input_at(std::size_t index, ElementType type, const Shape& shape) {
  return state().input(index, type, shape);
}
void Context::set_input_at(std::size_t index, const TensorRef& tensor) { state().set_input(index, tensor); }
void Context::begin_sequence(std::size_t index) { state().begin_parts(index, ValueKind::sequence); }
void Context::append_to_sequence(std::size_t index, const TensorRef& tensor) { state().append_tensor(index, tensor); }
void Context::end_sequence(std::size_t index) { state().end_parts(index); }
void Context::set_sparse_at(std::size_t index, const Shape& shape, const TensorRef& indices, const TensorRef& values) {
  state().set_sparse(index, shape, indices, values);
}
void Context::set_map_at(std::size_t index, const TensorRef& keys, const TensorRef& values) {
  state().set_map(index, keys, values);
}
void Context::clear_input_at(std::size_t index) { state().clear_input(index); }

void Context::select_outputs(const std::vector<std::string>& names) {
  for (const std::string& name : names) output_index(name);  // A misspelling leaves the selection as it was.
  state().want_outputs(names.empty());
  for (const std::string& name : names) state().want_output(output_index(name));
}

void Context::feed_back_at(std::size_t output, std::size_t input) { state().feed_back(output, input); }
void Context::reset_state() { state().reset_state(); }
void Context::run() { state().run(); }
std::vector<StepTime> Context::profile(int repeats) { return state().profile(repeats); }

const AnyTensor& Context::output_at(std::size_t index) const { return state().output(index); }

const AnyTensor& Context::output_at(std::size_t index, ElementType type) const {
  const AnyTensor& result = state().output(index);
  if (result.type != type) [[unlikely]] {
    state_->reject_output_type(index, type);
  }
  return result;
}

void Context::copy_output_at(std::size_t index, TensorRef& tensor) const {
  state().fit_output(index, tensor);
  state_->copy_output(index, tensor);
}

const std::vector<AnyTensor>& Context::sequence_at(std::size_t index, ElementType type) const {
  return state().output_parts(index, type);
}
bool Context::has_output_at(std::size_t index) const { return !state().result(index).absent; }

Lease::Lease(detail::PoolSlot& slot) : slot_(&slot), context_(&slot.context) { slot.state.begin_lease(); }
Lease::~Lease() { detail::Release()(slot_); }

}  // namespace inloop
