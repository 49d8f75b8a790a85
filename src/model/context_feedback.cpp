// State: outputs that are fed back into inputs.
//
// A result is copied aside after its run, and into the input only before the next. An engine may give an output in
// an input's own memory, so copying it straight back could overwrite another result.
#include <algorithm>
#include <cstring>

#include "core/any_values.hpp"
#include "model/context_state.hpp"

namespace inloop::detail {

void ContextState::Snapshot::take(const AnyTensor& from) {
  tensor = {buffer.reserve(from.type, from.shape.count()), from.type, from.shape};
  copy_in(ref_of(from), tensor.data, tensor.type);
}

void ContextState::feed_back(std::size_t output, std::size_t input) {
  check_output_index(output);
  const auto [holder, position] = holder_of(input);
  const ValueInfo& from = model_.signature.outputs[output];
  const ValueInfo& to = holder.model_.signature.inputs[position];
  const auto refuse = [&](const auto&... reason) {
    model_.fail("output ", quote(from.name), " cannot be fed back into input ", quote(to.name), ": ", reason...);
  };
  if (from.kind != ValueKind::tensor || to.kind != ValueKind::tensor || from.type != to.type || !may_agree(from, to)) {
    refuse("it is ", from, ", and the input expects ", to);
  }
  const auto found = std::ranges::find(states_, input, &State::input);
  if (found == states_.end()) {
    states_.push_back({.output = output, .input = input});
  } else if (found->output != output) {
    refuse("output ", quote(model_.signature.outputs[found->output].name), " already is");
  }
  special_ = true;
}

void ContextState::reset_state() {
  for (State& state : states_) {
    if (!state.started) continue;
    state.next.tensor.data = nullptr;
    clear_input(state.input);
  }
}

void ContextState::load_states() {
  for (State& state : states_) {
    const auto [holder, position] = holder_of(state.input);
    state.loaded = holder.is_left_out(position);
    if (!state.started) {
      state.start.tensor.data = nullptr;
      if (holder.is_given(position)) state.start.take(holder.ports_.inputs[position].tensor);
    }
    const AnyTensor& saved = state.next.tensor.data ? state.next.tensor : state.start.tensor;
    if (state.loaded && saved.data) holder.set_input(position, ref_of(saved));
  }
  for (const State& state : states_) {
    // An optional state starts without a value, and a state that has a default starts as that default.
    if (state.input >= inputs_.size() || model_.signature.inputs[state.input].optional) continue;
    if (is_left_out(state.input)) load_zeros(state.input);
  }
}

/// After a run that failed: the next event may need zeros of another shape.
void ContextState::unload_states() {
  for (State& state : states_) {
    if (std::exchange(state.loaded, false)) clear_input(state.input);
  }
}

/// A dynamic axis takes its length from another input's axis of the same name.
void ContextState::load_zeros(std::size_t index) {
  const std::vector<ValueInfo>& infos = model_.signature.inputs;
  const ValueInfo& info = infos[index];
  Shape shape;
  for (const Dimension& axis : info.shape) {
    std::int64_t length = axis.length;
    for (std::size_t other = 0; other < infos.size() && length < 0 && !axis.name.empty(); ++other) {
      const auto found = std::ranges::find(infos[other].shape, axis.name, &Dimension::name);
      if (found == infos[other].shape.end() || !is_given(other) || !ports_.inputs[other].tensor.data) continue;
      length = ports_.inputs[other].tensor.shape[static_cast<std::size_t>(found - infos[other].shape.begin())];
    }
    shape.push_back(length);
  }
  if (!info.has_shape || !fits(shape, info)) {
    model_.fail("the state ", quote(info.name), " is ", info,
                ", so its shape is not known; set it before the first run");
  }
  void* const data = input(index, info.type, shape);
  if (info.type == ElementType::string) {
    std::fill_n(static_cast<std::string*>(data), shape.count(), std::string());
  } else {
    std::memset(data, 0, inputs_[index].bytes);
  }
}

void ContextState::save_states() {
  for (State& state : states_) {
    const Port& port = ports_.outputs[state.output];
    if (port.absent) {
      state.next.tensor.data = nullptr;
    } else {
      state.next.take(port.tensor);
    }
    state.started = true;
    state.loaded = false;
    clear_input(state.input);
  }
}

}  // namespace inloop::detail
