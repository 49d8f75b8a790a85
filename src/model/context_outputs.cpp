// Selecting and reading a context's outputs.
#include <algorithm>

#include "model/context_state.hpp"

namespace inloop::detail {

void ContextState::want_outputs(bool all) {
  std::ranges::fill(wanted_, all);
  special_ = true;  // Until a run has told the engine.
}

void ContextState::check_output_index(std::size_t index) const {
  const std::vector<ValueInfo>& infos = model_.signature.outputs;
  if (index >= infos.size()) model_.fail("there is no output ", index, "; the outputs are ", names_of(infos));
}

const Port& ContextState::result(std::size_t index) const {
  check_output_index(index);
  const std::string& name = model_.signature.outputs[index].name;
  if (!wanted_[index]) model_.fail("output ", quote(name), " is not among those selected");
  if (!has_results_ || !ports_.outputs[index].active) {
    model_.fail("output ", quote(name), " is not ready: call run() after setting the inputs");
  }
  return ports_.outputs[index];
}

const Port& ContextState::present_result(std::size_t index) const {
  const Port& port = result(index);
  if (port.absent) {
    model_.fail("the optional output ", quote(model_.signature.outputs[index].name),
                " has no value; Context::has_output tells");
  }
  return port;
}

void ContextState::check_dense_output(std::size_t index) const {
  present_result(index);
  const ValueInfo& info = model_.signature.outputs[index];
  if (info.kind == ValueKind::sequence || info.kind == ValueKind::map) {
    model_.fail("output ", quote(info.name), " is ", info, "; read it with Context::sequence_output");
  }
}

const std::vector<AnyTensor>& ContextState::output_parts(std::size_t index, ElementType type) const {
  const Port& port = present_result(index);
  const ValueInfo& info = model_.signature.outputs[index];
  if (info.kind != ValueKind::sequence && info.kind != ValueKind::map) {
    model_.fail("output ", quote(info.name), " is ", info, ", not a sequence");
  }
  const auto differs = [&](const AnyTensor& part) { return type != ElementType::undefined && part.type != type; };
  if (std::ranges::any_of(port.parts, differs)) reject_output_type(index, type);
  return port.parts;
}

void ContextState::reject_output_type(std::size_t index, ElementType asked) const {
  const ValueInfo& info = model_.signature.outputs[index];
  model_.fail("output ", quote(info.name), " is ", info, ", not ", asked);
}

void ContextState::refit_output(std::size_t index, TensorRef& to) const {
  const AnyTensor& from = ports_.outputs[index].tensor;
  if (convertible(from.type, to.type)) {
    if (holds(to, from.shape)) return;
    if (to.resize) to.resize(to, from.shape);
    if (holds(to, from.shape)) return;
  }
  // The cause is often an input of another length than was meant.
  std::string inputs;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const ValueInfo& info = model_.signature.inputs[i];
    if (!ports_.inputs[i].tensor.data) continue;
    inputs += text("; input ", quote(info.name), " expects ", info, " and got ", ports_.inputs[i].tensor.shape);
  }
  model_.fail("output ", quote(model_.signature.outputs[index].name), " is ", from.type, from.shape,
              ", which cannot be stored in ", to, inputs);
}

void ContextState::convert_output(std::size_t index, const TensorRef& to) const {
  const AnyTensor& from = ports_.outputs[index].tensor;
  try {
    copy_out(from.data, from.type, to);
  } catch (const Error& error) {
    model_.fail("output ", quote(model_.signature.outputs[index].name), ": ", error.what());
  }
}

}  // namespace inloop::detail
