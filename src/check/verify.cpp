// Model::verify: the native engine against ONNX Runtime.
#include <algorithm>
#include <cstring>
#include <deque>

#include "check/comparison.hpp"
#include "check/fast_error.hpp"
#include "check/generate.hpp"
#include "core/element.hpp"
#include "core/float_traps.hpp"
#include "core/storage.hpp"
#include "model/call.hpp"
#include "native/native.hpp"

namespace inloop {
namespace {

/// `native` with float64 for float32. Only its contexts can be used.
std::shared_ptr<const detail::ModelState> in_float64(const detail::ModelState& native) {
  Signature signature = native.signature;
  Options options = native.options;
  options.max_workspace_bytes = std::max(options.max_workspace_bytes, 2 * options.max_workspace_bytes);
  std::shared_ptr<const Program> program = native::compile_in_float64(native.reader(), signature, options);
  const auto state = std::make_shared<detail::ModelState>(native, std::move(signature), std::move(program));
  state->forest = nullptr;
  return state;
}

/// A copy of the caller's tensors, in the model's own types and shapes.
Event event_of(const Model& model, TensorRefs given) {
  const auto memory = std::make_shared<std::deque<Storage>>();
  Event event = {.inputs = std::vector<AnyTensor>(model.inputs().size()), .memory = memory};
  // The context names the mistake in a tensor that does not suit, or that is missing.
  Context context = model.context();
  for (std::size_t i = 0; i < given.size; ++i) {
    const std::size_t index = given[i].name.empty() ? i : model.input_index(given[i].name);
    context.set_input(index, given[i]);
    const ValueInfo& info = model.inputs()[index];
    const Shape shape = shape_for(given[i], info).value_or(given[i].shape);
    void* const data = memory->emplace_back(shape.count() * element_size(info.type)).data();
    std::memcpy(data, context.input(index, info.type, shape), shape.count() * element_size(info.type));
    event.inputs[index] = {.data = data, .type = info.type, .shape = shape};
  }
  context.run();
  return event;
}

/// Exact precision against ONNX Runtime, and fast precision against exact if the model was asked for that.
class Checks {
 public:
  Checks(const Model& exact, const Model& on_ort, const Model& as_asked, std::function<Model()> in_float64)
      : engines_(exact, on_ort, std::move(in_float64)) {
    if (as_asked.options().precision == Precision::fast) fast_.emplace(as_asked, exact);
  }

  void add(const Event& event) {
    engines_.add(event);
    if (fast_) fast_->add(event);
  }

  Verification report() {
    Verification result = engines_.report();
    if (fast_) fast_->report(result.outputs);
    return result;
  }

 private:
  detail::Comparison engines_;
  std::optional<detail::FastError> fast_;
};

}  // namespace

Model Model::on(Engine wanted, Precision precision) const {
  if (engine() == wanted && options().precision == precision) return *this;
  Options changed = options();
  changed.engine = wanted;
  changed.precision = precision;
  if (wanted == Engine::native) changed.ort = {};
  return Model(std::make_shared<detail::ModelState>(state_->source, changed));
}

Verification Model::verify(const Sampling& sampling) const {
  if (sampling.events == 0) state_->fail("verify needs at least one event");
  const HoldFloatTraps held;
  const Model native = on(Engine::native, Precision::exact);
  detail::Generator generator(native, sampling);
  const Model asked = options().precision == Precision::exact ? native : on(Engine::native, options().precision);
  Checks checks(native, on(Engine::ort, options().precision), asked, [&] { return Model(in_float64(*native.state_)); });
  for (std::size_t i = 0; i < sampling.events; ++i) checks.add(generator.next());
  return checks.report();
}

Verification Model::verify(TensorRefs given) const {
  detail::check_list(*state_, given, "input", inputs());
  const HoldFloatTraps held;
  std::vector<ValueInfo> overridden;
  for (const ValueInfo& info : inputs_with_defaults()) {
    for (std::size_t i = 0; i < given.size; ++i) {
      if (given[i].name == info.name) overridden.push_back(info);
    }
  }
  // A variant in which those are ordinary inputs reads the file of the model that it is made from.
  const Model wholes[] = {on(Engine::native, Precision::exact), on(Engine::ort, options().precision),
                          on(Engine::native, options().precision)};
  const auto with_overrides = [&](const Model& whole) {
    return overridden.empty() ? whole : Model(std::make_shared<detail::ModelState>(*whole.state_, overridden));
  };
  const Model native = with_overrides(wholes[0]);
  if (native.engine() != Engine::native) {
    state_->fail("the native engine cannot run this call: ", native.engine_reason());
  }
  Checks checks(native, with_overrides(wholes[1]), with_overrides(wholes[2]),
                [&] { return Model(in_float64(*native.state_)); });
  checks.add(event_of(native, given));
  return checks.report();
}

}  // namespace inloop
