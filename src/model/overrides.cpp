// The variants of a model for calls that override the defaults of its inputs.
#include "model/overrides.hpp"

#include "core/fork.hpp"
#include "model/model_state.hpp"

namespace inloop::detail {

OverriddenModels::OverriddenModels() = default;
OverriddenModels::~OverriddenModels() = default;

const ModelState& OverriddenModels::find(const ModelState& whole, const std::vector<std::size_t>& overridden) {
  const DelayFork delay;
  const std::scoped_lock lock(mutex_);
  if (const auto found = models_.find(overridden); found != models_.end()) return *found->second;
  std::vector<ValueInfo> inputs;
  for (const std::size_t position : overridden) inputs.push_back(whole.inputs_with_defaults[position]);
  return *models_.emplace(overridden, std::make_unique<ModelState>(whole, inputs)).first->second;
}

const ModelState& OverriddenModels::holder(const ModelState& whole) {
  const DelayFork delay;
  const std::scoped_lock lock(mutex_);
  if (!holder_) holder_ = std::make_unique<ModelState>(whole, Signature{.inputs = whole.inputs_with_defaults}, nullptr);
  return *holder_;
}

Model ModelState::with_inputs(const Model& whole, const std::vector<std::size_t>& overridden) {
  if (overridden.empty()) return whole;
  return Model({whole.state_, &of(whole).overridden_models.find(of(whole), overridden)});
}

}  // namespace inloop::detail

const std::vector<inloop::ValueInfo>& inloop::Model::inputs_with_defaults() const {
  return state_->inputs_with_defaults;
}
