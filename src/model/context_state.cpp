// Creating a context, and running it.
#include "model/context_state.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "core/element.hpp"
#include "formats/formats.hpp"

namespace inloop::detail {
namespace {

bool is_special(const ValueInfo& info) { return info.optional || info.kind != ValueKind::tensor; }

}  // namespace

ContextState::ContextState(const ModelState& model, std::shared_ptr<const ModelState> owner)
    : owner_(std::move(owner)),
      model_(model),
      inputs_(model.signature.inputs.size()),
      wanted_(model.signature.outputs.size(), true),
      shared_axes_(shared_axes(model.signature.inputs)) {
  if (const auto doubt = model.metadata.find(formats::doubt_key); doubt != model.metadata.end()) {
    model.fail(printable(doubt->second));
  }
  const auto& [inputs, outputs] = model.signature;
  for (const ValueInfo& info : inputs) {
    if (info.kind == ValueKind::tensor && is_listed(info.type)) {
      inputs_[ports_.inputs.size()].element_bytes = element_size(info.type);
    }
    ports_.inputs.push_back({.tensor = {.type = info.type}});
  }
  for (const ValueInfo& info : outputs) ports_.outputs.push_back({.tensor = {.type = info.type}, .active = true});
  special_ = special_signature_ = std::ranges::any_of(inputs, is_special) || std::ranges::any_of(outputs, is_special);
  if (!model.program) return;  // It only holds overrides.
  try {
    executor_ = model.program->executor(ports_);
  } catch (...) {
    rethrow_from_engine();
  }
  prepare_known_shapes();
}

void ContextState::prepare_known_shapes() {
  std::vector<Shape> shapes;
  for (const ValueInfo& info : model_.signature.inputs) {
    if (is_special(info) || !info.has_shape) return;
    Shape& shape = shapes.emplace_back();
    for (const Dimension& axis : info.shape) {
      if (!axis.is_fixed() && !shape.empty()) return;
      shape.push_back(axis.is_fixed() ? axis.length : 1);  // A dynamic first axis is most often a batch of one.
    }
  }
  try {
    prepare(shapes);
  } catch (const Error&) {
    // The guess does not suit this model. If the caller's own shapes don't either, the run says so.
    begin_lease();
    end_lease();
  }
}

void ContextState::prepare(const std::vector<Shape>& shapes) {
  begin_lease();
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    input(index, model_.signature.inputs[index].type, shapes[index]);
  }
  check_inputs();
  begin_lease();  // Shaped is not set.
  changed_ = true;
  try {
    executor_->prepare();
  } catch (...) {
    rethrow_from_engine();
  }
  grown_ = false;
}

void ContextState::begin_special_lease() {
  states_.clear();
  want_outputs(true);
  return_outputs();
  if (overrides_) overrides_->begin_lease();
}

void ContextState::run_special() try {
  return_outputs();
  load_states();
  const auto activate = [&](Port& port, bool active) { changed_ |= std::exchange(port.active, active) != active; };
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (model_.signature.inputs[index].optional) activate(ports_.inputs[index], is_given(index));
  }
  bool all_wanted = true;
  for (std::size_t index = 0; index < wanted_.size(); ++index) {
    activate(ports_.outputs[index], wanted_[index] || std::ranges::count(states_, index, &State::output) != 0);
    all_wanted = all_wanted && wanted_[index];
  }
  special_ = special_signature_ || !all_wanted || !states_.empty();
  if (!run_overridden() && !run_ranked()) {
    if (given_ != inputs_.size() || changed_) check_inputs();
    execute();
  }
  save_states();
} catch (...) {
  unload_states();
  throw;
}

void ContextState::check_inputs() const {
  const std::vector<ValueInfo>& infos = model_.signature.inputs;
  for (std::size_t index = 0; given_ != inputs_.size() && index < inputs_.size(); ++index) {
    if (is_given(index) || (infos[index].optional && is_left_out(index))) continue;
    model_.fail("input ", quote(infos[index].name), " has not been set; it expects ", infos[index]);
  }
  for (const SharedAxis& shared : shared_axes_) {
    if (!is_given(shared.input) || !is_given(shared.other_input)) continue;
    const AnyTensor& tensor = ports_.inputs[shared.input].tensor;
    const std::int64_t expected = ports_.inputs[shared.other_input].tensor.shape[shared.other_axis];
    if (tensor.shape[shared.axis] == expected) continue;
    const ValueInfo& info = infos[shared.input];
    model_.fail("input ", quote(info.name), " expects ", info, ", got ", tensor.type, tensor.shape, ", but ",
                printable(info.shape[shared.axis].name), " is ", expected, " in input ",
                quote(infos[shared.other_input].name));
  }
}

std::vector<StepTime> ContextState::profile(int repeats) {
  if (repeats < 1) model_.fail("a profile needs at least one repeat, got ", repeats);
  run();
  if (std::exchange(precise_, Precise::no) != Precise::no) run();  // The steps are the same for float32.
  if (!own_outputs_.empty()) model_.fail("a profile is of the model's plan, in which no default is overridden");
  try {
    return executor_->profile(repeats);
  } catch (...) {
    rethrow_from_engine();
  }
}

void ContextState::rethrow_from_engine() {
  changed_ = true;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    model_.fail("out of memory");
  } catch (const std::exception& error) {
    rethrow_after(printable(model_.source.name), error);
  }
}

}  // namespace inloop::detail
