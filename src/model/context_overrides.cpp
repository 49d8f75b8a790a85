// Calls that override the defaults of inputs.
//
// Two further contexts serve them. One holds what the caller gives. The other belongs to the variant of the model that
// takes just those inputs: it runs on the memory of the first and of this one, and lends this one its results.
#include <utility>

#include "model/context_state.hpp"

namespace inloop::detail {

std::pair<ContextState&, std::size_t> ContextState::holder_of(std::size_t index) {
  if (index < inputs_.size()) return {*this, index};
  if (index - first_default >= model_.inputs_with_defaults.size()) {
    model_.fail("there is no input ", index, "; the inputs are ", names_of(model_.signature.inputs));
  }
  if (!overrides_) overrides_ = std::make_unique<ContextState>(model_.overridden_models.holder(model_));
  special_ = true;
  return {*overrides_, index - first_default};
}

void* ContextState::override_input(std::size_t index, ElementType type, const Shape& shape) {
  const auto [holder, position] = holder_of(index);
  has_results_ = false;
  return holder.input(position, type, shape);
}

void ContextState::set_override(std::size_t index, const TensorRef& from) {
  const auto [holder, position] = holder_of(index);
  has_results_ = false;
  holder.set_input(position, from);
}

bool ContextState::run_overridden() {
  overridden_.clear();
  for (std::size_t i = 0; overrides_ && i < overrides_->inputs_.size(); ++i) {
    if (!overrides_->is_left_out(i)) overridden_.push_back(i);
  }
  if (overridden_.empty()) return false;
  special_ = true;
  std::unique_ptr<ContextState>& known = variants_[overridden_];
  if (!known) known = std::make_unique<ContextState>(model_.overridden_models.find(model_, overridden_));
  ContextState& variant = *known;

  variant.begin_lease();
  for (std::size_t i = 0; i < inputs_.size(); ++i) variant.borrow_input(i, *this, i);
  for (std::size_t i = 0; i < overridden_.size(); ++i) {
    variant.borrow_input(inputs_.size() + i, *overrides_, overridden_[i]);
  }
  for (std::size_t i = 0; i < wanted_.size(); ++i) variant.wanted_[i] = ports_.outputs[i].active ? 1 : 0;
  variant.run_special();

  borrow_outputs(variant);
  overrides_->grown_ = false;
  return true;
}

void ContextState::borrow_outputs(const ContextState& variant) {
  own_outputs_ = ports_.outputs;
  std::ranges::copy(variant.ports_.outputs, ports_.outputs.begin());
  has_results_ = true;
  grown_ = false;
}

void ContextState::borrow_input(std::size_t index, const ContextState& owner, std::size_t position) {
  const Port& from = owner.ports_.inputs[position];
  Port& port = ports_.inputs[index];
  if (!owner.is_given(position)) {
    if (!owner.is_left_out(position)) mark_failed(index);
    return;
  }
  if (!from.tensor.data || from.tensor.data != port.tensor.data || from.tensor.shape != port.tensor.shape) {
    port = from;
    changed_ = true;
  }
  mark_given(index);
}

void ContextState::return_outputs() {
  std::ranges::copy(own_outputs_, ports_.outputs.begin());
  own_outputs_.clear();
}

}  // namespace inloop::detail
