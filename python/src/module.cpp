// The extension module inloop._core. python/stubs.py generates _core.pyi from it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "c/c.hpp"
#include "call.hpp"
#include "columns/scorer.hpp"
#include "context.hpp"
#include "core/os.hpp"
#include "inloop/system.hpp"
#include "rdf.hpp"
#include "recipe.hpp"
#include "recipe/options.hpp"
#include "scorer.hpp"
#include "settings.hpp"
#include "verify.hpp"

namespace inloop::python {
namespace {

using namespace nb::literals;

nb::dict metadata(const PyModel& self) {
  nb::dict result;
  for (const auto& [key, value] : self.model().metadata()) result[to_str(key)] = to_str(value);
  return result;
}

nb::object shape_of(const ValueInfo& info) {
  if (!info.has_shape) return nb::none();
  nb::list axes;
  for (const Dimension& axis : info.shape) {
    if (axis.is_fixed()) {
      axes.append(axis.length);
    } else if (axis.name.empty()) {
      axes.append(nb::none());
    } else {
      axes.append(to_str(axis.name));
    }
  }
  return nb::tuple(axes);
}

void bind_descriptions(nb::module_& module) {
  static constexpr const char* kinds[] = {"tensor", "sparse_tensor", "sequence", "map"};
  nb::class_<ValueInfo>(module, "ValueInfo", "An input or an output of a model.")
      .def_prop_ro("name", [](const ValueInfo& info) { return to_str(info.name); })
      .def_prop_ro("kind", [](const ValueInfo& info) { return kinds[static_cast<std::size_t>(info.kind)]; })
      .def_ro("optional", &ValueInfo::optional)
      .def_prop_ro("dtype", [](const ValueInfo& info) { return to_string(info.type); })
      .def_prop_ro("shape", &shape_of,
                   "A dynamic axis is its name, or None. The whole is None if even the rank is unknown.")
      .def_prop_ro(
          "labels", [](const ValueInfo& info) { return to_strs(info.labels); },
          "The names of an input's variables, or of an output's classes.")
      .def("__repr__", [](const ValueInfo& info) { return to_str("<" + info.name + ": " + to_string(info) + ">"); });

  nb::class_<PlanStep>(module, "PlanStep", "One step of the native engine's plan.")
      .def_prop_ro("description", [](const PlanStep& step) { return to_str(step.description); })
      .def_prop_ro(
          "nodes", [](const PlanStep& step) { return to_strs(step.nodes); }, "The ONNX nodes that it stands for.")
      .def_ro("after", &PlanStep::after, "The steps whose results it reads.")
      .def_ro("inputs", &PlanStep::inputs, "The model's inputs that it reads.")
      .def("__repr__", [](const PlanStep& step) { return to_str("<" + step.description + ">"); });
}

Model load(nb::handle source, const Options& options) {
  const bool is_path = PyObject_CheckBuffer(source.ptr()) == 0;
  const std::string text = utf8(is_path ? nb::module_::import_("os").attr("fsencode")(source) : nb::bytes(source));
  const nb::gil_scoped_release released;
  return is_path ? Model(text, options) : Model::from_bytes(text, options);
}

std::vector<std::pair<PlanStep, double>> profile(const PyModel& self, nb::handle values, int repeats) {
  Context context = self.model().context();
  set_inputs(self.model(), context, values);
  const nb::gil_scoped_release released;
  const std::vector<PlanStep> plan = self.model().plan();
  std::vector<std::pair<PlanStep, double>> result;
  for (const StepTime& time : context.profile(repeats)) result.emplace_back(plan.at(time.step), time.seconds);
  return result;
}

bool is_instance(nb::handle value, const char* module, const char* type) {
  const auto modules = nb::borrow<nb::dict>(PyImport_GetModuleDict());
  return modules.contains(module) && nb::isinstance(value, nb::getattr(modules[module], type, nb::tuple()));
}

/// True for an Awkward array, and for a list that holds one or a NumPy array.
bool is_columns(nb::handle value) {
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) {
    return is_instance(value, "awkward", "Array");
  }
  for (const nb::handle item : value) {
    if (PyList_Check(item.ptr()) || PyFloat_Check(item.ptr())) continue;
    if (is_instance(item, "numpy", "ndarray") || is_instance(item, "awkward", "Array")) return true;
  }
  return false;
}

nb::object run_rows(const PyModel& self, nb::handle inputs, nb::handle outputs, unsigned threads,
                    const std::string& per) {
  const nb::dict named = by_name(self.model(), inputs);
  bool is_table = per == "auto";
  for (const auto& [name, value] : named) is_table = is_table && !is_columns(value);
  if (is_table) return self.run_rows(named, outputs, threads);
  return nb::module_::import_("inloop._rows").attr("run_rows")(nb::find(self), named, outputs, threads, per);
}

nb::bytes serialize(const PyModel& self) {
  const std::string bytes = self.model().serialize();
  return nb::bytes(bytes.data(), bytes.size());
}

void deserialize(PyModel* self, const nb::bytes& state) {
  const std::string_view bytes(state.c_str(), state.size());
  const Model model = [&] {
    const nb::gil_scoped_release released;
    return Model::deserialize(bytes);
  }();
  new (self) PyModel(model);
}

void bind_model(nb::module_& module) {
  nb::class_<PyModel> model(module, "Model", "A loaded model. Immutable, and safe to call from any thread.",
                            nb::is_weak_referenceable());
  bind_verify(module, model);
  model
      .def(
          "__init__",
          [](PyModel* self, nb::handle source, nb::handle engine, const nb::kwargs& options) {
            Json given = to_settings(options);
            given["engine"] = to_settings(engine);
            new (self) PyModel(load(source, detail::recipe::read_options(given)));
          },
          "path"_a, "engine"_a = "auto", "options"_a, "Loads a file, or its contents given as bytes.")
      .def_prop_ro("name", [](const PyModel& self) { return to_str(self.model().name()); })
      .def_prop_ro("engine", [](const PyModel& self) { return to_string(self.model().engine()); })
      .def_prop_ro(
          "engine_reason", [](const PyModel& self) { return to_str(self.model().engine_reason()); },
          "Why the model is not on the native engine; empty if it is.")
      .def_prop_ro("metadata", &metadata, "The key-value pairs that the file holds beside its graph.")
      .def_prop_ro("inputs", [](const PyModel& self) { return std::vector(self.model().inputs()); })
      .def_prop_ro(
          "inputs_with_defaults", [](const PyModel& self) { return std::vector(self.model().inputs_with_defaults()); },
          "Further inputs, for which the file holds a value. A call may give another, by name.")
      .def_prop_ro("outputs", [](const PyModel& self) { return std::vector(self.model().outputs()); })
      .def("run", &PyModel::run, "inputs"_a, "outputs"_a = nb::none(),
           "Scores one event: {name: array} in, and {name: new array} out.")
      .def("run_rows", &run_rows, "inputs"_a, "outputs"_a = nb::none(), "threads"_a = 1, nb::kw_only(),
           "per"_a = "auto",
           "Scores independent rows: the first axis of NumPy arrays, or the objects of Awkward arrays.")
      .def(
          "context", [](const PyModel& self) { return PyContext(self.model()); },
          "A new context, to carry state from call to call.")
      .def(
          "_input", [](const PyModel& self, nb::handle name) { return input_named(self.model(), name); },
          nb::rv_policy::copy)
      .def("_places",
           [](const PyModel& self, nb::handle input, nb::handle names) {
             return detail::columns::places_of_variables(self.model(), input_named(self.model(), input),
                                                         texts_of(names));
           })
      .def("__getstate__", &serialize)
      .def("__setstate__", &deserialize)
      .def(
          "plan", [](const PyModel& self) { return self.model().plan(); },
          "The fused steps that a call runs; empty on the ort engine.")
      .def("profile", &profile, "inputs"_a, "repeats"_a = 100, "Each step of the native plan, with its seconds.")
      .def("_repr_html_",
           [](nb::handle self) { return nb::str(nb::module_::import_("inloop._display").attr("model_as_html")(self)); })
      .def(
          "__cast_cpp__",
          [](const PyModel& self) {
            return nb::module_::import_("inloop.rdf")
                .attr("_cpp_model")(reinterpret_cast<std::uintptr_t>(&self.model()));
          },
          "What PyROOT passes to a C++ function that takes an inloop::Model.")
      .def("__repr__", [](const PyModel& self) {
        return to_str("<inloop.Model " + self.model().name() + " on " + to_string(self.model().engine()) + ">");
      });
}

}  // namespace
}  // namespace inloop::python

NB_MODULE(_core, module) {
  using namespace inloop;
  // Users' globals, and ROOT's, often outlive the interpreter.
  nanobind::set_leak_warnings(false);
  module.attr("__version__") = version();
  const nanobind::exception<Error> error(module, "Error", PyExc_RuntimeError);
  python::bind_descriptions(module);
  python::bind_context(module);
  python::bind_model(module);
  python::bind_recipe(module);
  python::bind_rdf(module);
  python::bind_scorer(module);
  for (const char* name : {"Context", "Difference", "Error", "Model", "PlanStep", "ValueInfo", "Verification"}) {
    module.attr(name).attr("__module__") = "inloop";
  }

  module.def("_set_ort_folder", [](nanobind::handle folder) { detail::set_ort_folder(python::utf8(folder)); });
  module.def("_c_model", [](const python::PyModel& model) {
    return reinterpret_cast<std::uintptr_t>(detail::make_c_model(model.model()));
  });
  module.def("_library_path", [] { return python::to_str(os::loaded_library("inloop")); });
  module.def("native_operators", &native_operators, "The operators of the native engine, sorted.");
  module.def(
      "instruction_sets",
      [] {
        std::vector<std::string> names;
        for (const InstructionSet set : instruction_sets()) names.push_back(to_string(set));
        return names;
      },
      "The instruction sets that both this build and this CPU have, from the narrowest to the widest.");
}
