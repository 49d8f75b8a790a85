#include "rdf.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "call.hpp"
#include "inloop/rdf/columns.hpp"
#include "options.hpp"

namespace inloop::python {
namespace {

/// Reads an attribute of one of the classes of inloop.rdf.
template <class T>
void read(nb::handle spec, const char* name, T& field) {
  const nb::object value = nb::getattr(spec, name, nb::none());
  if (!value.is_none() && !nb::try_cast(value, field)) {
    throw Error(std::string(name) + " cannot be " + nb::repr(value).c_str());
  }
}

rdf::detail::InputSpec input_spec(nb::handle name, nb::handle given) {
  rdf::detail::InputSpec spec{utf8(name)};
  read(given, "names", spec.columns);
  read(given, "pad_to", spec.pad_to);
  read(given, "pad_value", spec.pad_value);
  read(given, "truncate_to", spec.truncate_to);
  read(given, "of", spec.mask_of);
  read(given, "invert", spec.invert);
  spec.features =
      choose<rdf::Features>("features", nb::getattr(given, "features", nb::str("auto")), {"auto", "first", "last"});
  return spec;
}

rdf::detail::OutputSpec output_spec(nb::handle column, nb::handle given) {
  rdf::detail::OutputSpec spec{utf8(column)};
  read(given, "name", spec.output);
  read(given, "index", spec.index);
  if (const nb::object label = given.attr("label"); !label.is_none()) spec.label = utf8(nb::str(label));
  return spec;
}

void define(std::uintptr_t node, const decltype(rdf::detail::Frame::column_type)& column_type,
            const decltype(rdf::detail::Frame::interpret)& interpret, const nb::dict& outputs, const PyModel& model,
            const nb::dict& inputs, nb::handle per) {
  std::vector<rdf::detail::OutputSpec> output_specs;
  for (const auto& [column, given] : outputs) output_specs.push_back(output_spec(column, given));
  std::vector<rdf::detail::InputSpec> input_specs;
  for (const auto& [name, given] : inputs) input_specs.push_back(input_spec(name, given));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): PyROOT gives addresses as integers.
  rdf::detail::define({reinterpret_cast<void*>(node), column_type, interpret, true}, output_specs, model.model(),
                      input_specs, choose<rdf::Per>("per", per, {"auto", "event", "object"}));
}

}  // namespace

void bind_rdf(nb::module_& module) {
  using namespace nb::literals;
  module.def("_define", &define, "node"_a, "column_type"_a, "interpret"_a, "outputs"_a, "model"_a, "inputs"_a,
             "per"_a.none());
}

}  // namespace inloop::python
