// The tuple call.
#include "model/call.hpp"

#include <vector>

#include "inloop/model.hpp"

namespace inloop {

void detail::check_list(const ModelState& model, TensorRefs tensors, const char* what,
                        const std::vector<ValueInfo>& infos) {
  std::size_t named = 0;
  for (std::size_t i = 0; i < tensors.size; ++i) named += tensors[i].name.empty() ? 0 : 1;
  if (named == 0 && tensors.size == infos.size()) [[likely]]
    return;
  if (named == 0) {
    model.fail("expects ", infos.size(), " ", what, infos.size() == 1 ? " (" : "s (", detail::names_of(infos),
               "), got ", tensors.size);
  }
  if (named != tensors.size) model.fail("either name every ", what, " of a call, or none");
  for (std::size_t i = 0; i < tensors.size; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (tensors[i].name == tensors[j].name) model.fail(what, " ", quote(tensors[i].name), " is given twice");
    }
  }
}

namespace {

using detail::Claim;
using detail::ContextState;
using detail::ModelState;

void set_inputs(const ModelState& model, ContextState& context, TensorRefs inputs) {
  check_list(model, inputs, "input", model.signature.inputs);
  context.begin_lease();
  for (std::size_t i = 0; i < inputs.size; ++i) {
    context.set_input(inputs[i].name.empty() ? i : model.input_index(inputs[i].name), inputs[i]);
  }
}

}  // namespace

void Model::run(TensorRefs inputs, TensorRefs outputs) const {
  const ModelState& model = *state_;
  check_list(model, outputs, "output", model.signature.outputs);
  const Claim slot(&model.pool.claim(model));
  ContextState& context = slot->state;
  set_inputs(model, context, inputs);
  context.run();
  const auto index = [&](std::size_t i) { return outputs[i].name.empty() ? i : model.output_index(outputs[i].name); };
  for (std::size_t i = 0; i < outputs.size; ++i) context.fit_output(index(i), outputs[i]);
  for (std::size_t i = 0; i < outputs.size; ++i) context.copy_output(index(i), outputs[i]);
}

void Model::warm_up(TensorRefs sample, unsigned contexts) const {
  // ONNX Runtime plans its memory in the first run and settles in the second.
  constexpr int runs = 3;
  std::vector<Claim> slots;
  slots.reserve(contexts);
  while (slots.size() < contexts) {
    ContextState& context = slots.emplace_back(&state_->pool.claim(*state_))->state;
    set_inputs(*state_, context, sample);
    for (int run = 0; run < runs; ++run) context.run();
  }
}

}  // namespace inloop
