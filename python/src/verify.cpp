// Model.verify, Model.generate and their results.
#include "verify.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace inloop::python {
namespace {

using Dimensions = std::map<std::string, std::int64_t>;

Verification verify(const PyModel& self, nb::handle inputs, std::size_t events, std::uint64_t seed,
                    const Dimensions& dimensions) {
  if (inputs.is_none()) {
    const nb::gil_scoped_release released;
    return self.model().verify(Sampling{events, seed, dimensions});
  }
  const Inputs given(self.model(), inputs);
  const nb::gil_scoped_release released;
  return self.model().verify(given.refs());
}

nb::list generate(const PyModel& self, std::size_t events, std::uint64_t seed, const Dimensions& dimensions) {
  nb::list result;
  for (const Event& event : self.model().generate({events, seed, dimensions})) {
    nb::dict inputs;
    for (std::size_t i = 0; i < event.inputs.size(); ++i) {
      inputs[to_str(self.model().inputs()[i].name)] = to_array(event.inputs[i]);
    }
    result.append(inputs);
  }
  return result;
}

}  // namespace

void bind_verify(nb::module_& module, nb::class_<PyModel>& model) {
  using namespace nb::literals;
  nb::class_<Difference>(module, "Difference", "How far the engines are apart on one output.")
      .def_ro("worst", &Difference::worst,
              "The difference that is largest for its tolerance; infinite if shapes or NaNs differ.")
      .def_ro("tolerance", &Difference::tolerance, "What was allowed for that value.")
      .def_ro("disagreements", &Difference::disagreements, "The events that do not agree.")
      .def_ro("native_off", &Difference::native_off,
              "Of those that differ, the events in which native is off from float64.")
      .def_ro("ort_off", &Difference::ort_off, "The same for ONNX Runtime.")
      .def_ro("fast_median", &Difference::fast_median,
              "What fast precision costs the median event, over the output's largest value.")
      .def_ro("fast_worst", &Difference::fast_worst, "The same for the worst event.")
      .def("__repr__", [](const Difference& self) {
        const nb::str fast =
            nb::str(self.fast_worst == 0 ? "" : "; fast precision costs {:.3g} at the median, {:.3g} at worst")
                .format(self.fast_median, self.fast_worst);
        return nb::str("<worst {:.3g}, tolerance {:.3g}, {} disagreements; off from float64: native {}, ort {}{}>")
            .format(self.worst, self.tolerance, self.disagreements, self.native_off, self.ort_off, fast);
      });

  const auto outputs = [](const Verification& self) {
    nb::dict result;
    for (const Difference& output : self.outputs) result[to_str(output.output)] = nb::cast(Difference(output));
    return result;
  };
  nb::class_<Verification>(module, "Verification", "The result of Model.verify. True if the engines agree.")
      .def_prop_ro("outputs", outputs)
      .def_ro("events", &Verification::events)
      .def_ro("unstable", &Verification::unstable,
              "Events left out because ONNX Runtime's own answer jumps when their last bits change.")
      .def_prop_ro("agrees", &Verification::agrees)
      .def("__bool__", &Verification::agrees)
      .def("__repr__", [outputs](const Verification& self) {
        return nb::str("<the engines {} on {} events, with {} left out: {}>")
            .format(self.agrees() ? "agree" : "do not agree", self.events, self.unstable, outputs(self));
      });

  const Sampling defaults;
  model
      .def("verify", &verify, "inputs"_a = nb::none(), nb::kw_only(), "events"_a = defaults.events,
           "seed"_a = defaults.seed, "dimensions"_a = Dimensions(),
           "Compares the two engines, on the given event or else on generated ones.")
      .def("generate", &generate, nb::kw_only(), "events"_a = defaults.events, "seed"_a = defaults.seed,
           "dimensions"_a = Dimensions(), "Random events that the model accepts. They are not physical.");
}

}  // namespace inloop::python
