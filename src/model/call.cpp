// The tuple call.
#include "model/call.hpp"

#include <functional>
#include <vector>

#include "inloop/model.hpp"

namespace inloop {

void detail::check_list(const ModelState& model, TensorRefs tensors, const char* what,
                        const std::vector<ValueInfo>& infos) {
  std::size_t named = 0;
  for (std::size_t i = 0; i < tensors.size; ++i) named += tensors[i].name.empty() ? 0 : 1;
  if (named == 0 && tensors.size == infos.size()) return;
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

bool is_positional(TensorRefs tensors, std::size_t expected) {
  bool unnamed = true;
  for (std::size_t i = 0; i < tensors.size; ++i) unnamed = unnamed && tensors[i].name.empty();
  return unnamed && tensors.size == expected;
}

// Named tensors mostly come in the model's order, and a comparison is cheaper than a hash.
std::size_t input_index(const ModelState& model, TensorRefs inputs, std::size_t i) {
  const std::vector<ValueInfo>& infos = model.signature.inputs;
  const std::string_view name = inputs[i].name;
  return name.empty() || (i < infos.size() && infos[i].name == name) ? i : model.any_input_index(name);
}
std::size_t output_index(const ModelState& model, TensorRefs outputs, std::size_t i) {
  const std::vector<ValueInfo>& infos = model.signature.outputs;
  const std::string_view name = outputs[i].name;
  return name.empty() || (i < infos.size() && infos[i].name == name) ? i : model.output_index(name);
}

void set_inputs(const ModelState& model, ContextState& context, TensorRefs inputs) {
  check_list(model, inputs, "input", model.signature.inputs);
  context.begin_lease();
  for (std::size_t i = 0; i < inputs.size; ++i) context.set_input(input_index(model, inputs, i), inputs[i]);
}

/// Every output is fitted before any is written, so that a refusal leaves no mixture of two events.
template <class Index>
void take_outputs(const ContextState& context, TensorRefs outputs, const Index& index) {
  for (std::size_t i = 0; i < outputs.size; ++i) context.fit_output(index(i), outputs[i]);
  for (std::size_t i = 0; i < outputs.size; ++i) context.copy_output(index(i), outputs[i]);
}

[[gnu::noinline]] void run_named(const ModelState& model, ContextState& context, TensorRefs inputs,
                                 TensorRefs outputs) {
  check_list(model, outputs, "output", model.signature.outputs);
  set_inputs(model, context, inputs);
  const auto index = [&](std::size_t i) { return output_index(model, outputs, i); };
  if (outputs.size != model.signature.outputs.size()) {
    context.want_outputs(false);
    for (std::size_t i = 0; i < outputs.size; ++i) context.want_output(index(i));
  }
  context.run();
  take_outputs(context, outputs, index);
}

/// Calls `use` on as many different contexts of the pool.
template <class Use>
void for_contexts(const ModelState& model, unsigned count, const Use& use) {
  std::vector<Claim> slots;
  while (slots.size() < count) {
    Claim slot(&model.pool.claim_any(model));
    use(slots.emplace_back(std::move(slot))->state);
  }
}

}  // namespace

void Model::run(TensorRefs inputs, TensorRefs outputs) const {
  const ModelState& model = *state_;
  const Claim slot(&model.pool.claim(model));
  ContextState& context = slot->state;
  if (!is_positional(inputs, model.signature.inputs.size()) ||
      !is_positional(outputs, model.signature.outputs.size())) {
    return run_named(model, context, inputs, outputs);
  }
  context.begin_lease();
  for (std::size_t i = 0; i < inputs.size; ++i) context.set_input(i, inputs[i]);
  context.run();
  take_outputs(context, outputs, std::identity{});
}

void Model::warm_up(TensorRefs sample, unsigned contexts) const {
  // The first run binds and fills the caches; the second may find that an output has no settled shape.
  constexpr int runs = 3;
  for_contexts(*state_, contexts, [&](ContextState& context) {
    set_inputs(*state_, context, sample);
    for (int run = 0; run < runs; ++run) context.run();
  });
}

void Model::reserve(unsigned contexts, const std::vector<Shape>& input_shapes) const {
  if (!input_shapes.empty() && input_shapes.size() != inputs().size()) {
    state_->fail("expects a shape for each input (", detail::names_of(inputs()), "), got ", input_shapes.size());
  }
  for_contexts(*state_, contexts, [&](ContextState& context) {
    if (!input_shapes.empty()) context.prepare(input_shapes);
  });
}

}  // namespace inloop
