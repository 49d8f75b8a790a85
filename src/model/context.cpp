#include "inloop/context.hpp"

#include "model/context_state.hpp"

namespace inloop {

Context::Context(std::unique_ptr<detail::ContextState> state) : state_(std::move(state)) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

detail::ContextState& Context::state() const {
  if (!state_) [[unlikely]]
    fail("this context has been moved from");
  return *state_;
}

void* Context::input(std::size_t index, ElementType type, const Shape& shape) {
  return state().input(index, type, shape);
}

void Context::set_input(std::size_t index, const TensorRef& tensor) { state().set_input(index, tensor); }
void Context::run() { state().run(); }
const AnyTensor& Context::any_output(std::size_t index) const { return state().output(index); }
std::vector<StepTime> Context::profile(int repeats) { return state().profile(repeats); }
std::size_t Context::input_index(std::string_view name) const { return state().model().input_index(name); }
std::size_t Context::output_index(std::string_view name) const { return state().model().output_index(name); }

const AnyTensor& Context::typed_output(std::size_t index, ElementType type) const {
  const AnyTensor& result = state().output(index);
  if (result.type != type) [[unlikely]] {
    const detail::ModelState& model = state_->model();
    model.fail("output ", quote(model.signature.outputs[index].name), " is ", result.type, ", not ", type);
  }
  return result;
}

Lease::Lease(detail::PoolSlot& slot) : slot_(&slot), context_(&slot.context) { slot.state.begin_lease(); }
Lease::~Lease() { slot_->release(); }

}  // namespace inloop
