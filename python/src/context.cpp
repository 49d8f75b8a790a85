// Calls through a context: for state, and for values that are not dense tensors.
#include "context.hpp"

#include "call.hpp"

namespace inloop::python {
namespace {

void set_input(const Model& model, Context& context, const ValueInfo& info, nb::handle value) {
  const Key key = info.name;
  if (value.is_none()) return context.clear_input(key);
  if (info.kind == ValueKind::tensor) {
    InputArray array;
    array.read(model, info.name, value);
    return context.set_input(key, array);
  }
  static constexpr const char* readers[] = {nullptr, "sparse_parts", "sequence_parts", "map_parts"};
  const nb::object reader = nb::module_::import_("inloop._arrays").attr(readers[static_cast<std::size_t>(info.kind)]);
  const nb::list parts(reader(input_label(model, info.name), value));
  std::vector<InputArray> arrays(parts.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) arrays[i].read(model, info.name, parts[i]);
  if (info.kind == ValueKind::sequence) return context.set_sequence(key, arrays);
  if (info.kind == ValueKind::map) return context.set_map(key, arrays[0], arrays[1]);
  const auto* const lengths = static_cast<const std::int64_t*>(arrays[0].data);
  context.set_sparse(key, Shape(lengths, lengths + arrays[0].shape.count()), arrays[1], arrays[2]);
}

nb::object copy_output(const Model& model, const Context& context, std::size_t index) {
  const ValueInfo& info = model.outputs()[index];
  if (!context.has_output(index)) return nb::none();
  if (info.kind != ValueKind::sequence && info.kind != ValueKind::map) return to_array(context.any_output(index));
  nb::list parts;
  for (const AnyTensor& part : context.any_sequence_output(index)) parts.append(to_array(part));
  return info.kind == ValueKind::map ? nb::module_::import_("inloop._arrays").attr("as_map")(parts) : parts;
}

}  // namespace

void set_inputs(const Model& model, Context& context, nb::handle inputs) {
  // A copy, since reading a value may run code that changes the dictionary.
  for (const nb::handle item : by_name(model, inputs).items()) {
    set_input(model, context, input_named(model, item[0]), item[1]);
  }
}

nb::dict run_and_copy(const Model& model, Context& context, nb::handle outputs) {
  std::vector<std::string> names;
  for (const nb::str& name : chosen_names(model, outputs)) names.push_back(utf8(name));
  context.select_outputs(names);
  {
    const nb::gil_scoped_release released;
    context.run();
  }
  if (outputs.is_none()) {
    for (const ValueInfo& info : model.outputs()) names.push_back(info.name);
  }
  nb::dict result;
  for (const std::string& name : names) result[to_str(name)] = copy_output(model, context, model.output_index(name));
  return result;
}

PyContext::PyContext(const Model& model) : model_(model), context_(model.context()) {}

nb::dict PyContext::run(nb::handle inputs, nb::handle outputs) {
  check_idle();
  running_ = true;
  const std::unique_ptr<bool, void (*)(bool*)> finish(&running_, [](bool* running) { *running = false; });
  // An input that the caller leaves out must not be the last call's. A state is kept elsewhere.
  for (std::size_t i = 0; i < model_.inputs().size(); ++i) context_.clear_input(i);
  for (const ValueInfo& input : model_.inputs_with_defaults()) context_.clear_input(input.name);
  set_inputs(model_, context_, inputs);
  return run_and_copy(model_, context_, outputs);
}

void PyContext::feed_back(nb::handle output, nb::handle input) {
  check_idle();
  context_.feed_back(name_of(model_, output), name_of(model_, input));
}

void PyContext::reset_state() {
  check_idle();
  context_.reset_state();
}

void PyContext::check_idle() const {
  if (running_) throw Error(model_.name() + ": this context is in use; give each thread its own");
}

void bind_context(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<PyContext>(module, "Context", "The state of one stream of calls. It belongs to one thread at a time.")
      .def("run", &PyContext::run, "inputs"_a, "outputs"_a = nb::none(), "As Model.run, but states may be left out.")
      .def("feed_back", &PyContext::feed_back, "output"_a, "input"_a,
           "Makes each run's output the next run's input, unless that is given.")
      .def("reset_state", &PyContext::reset_state, "Returns every state to its first value, or to zeros.");
}

}  // namespace inloop::python
