#include "rdf.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "call.hpp"
#include "inloop/rdf/columns.hpp"
#include "options.hpp"

namespace inloop::python {
namespace {

/// An attribute of one of the classes of inloop.rdf; nothing if it is None or absent.
template <class T>
std::optional<T> read(nb::handle spec, const char* name) {
  const nb::object value = nb::getattr(spec, name, nb::none());
  if (value.is_none()) return std::nullopt;
  if (T result{}; nb::try_cast(value, result)) return result;
  throw Error(std::string(name) + " cannot be " + nb::repr(value).c_str());
}

rdf::Input to_input(const std::string& name, nb::handle spec) {
  if (const auto of = read<std::string>(spec, "of")) {
    return rdf::Input::mask(name, *of, read<bool>(spec, "invert").value_or(false));
  }
  rdf::Input input(name, nb::cast<std::vector<std::string>>(spec.attr("names")));
  if (const auto length = read<std::size_t>(spec, "pad_to")) {
    input.pad_to(*length, read<double>(spec, "pad_value").value_or(0));
  }
  if (const auto length = read<std::size_t>(spec, "truncate_to")) input.truncate_to(*length);
  return input.features(choose<rdf::Features>("features", spec.attr("features"), {"auto", "first", "last"}));
}

rdf::Output to_output(const std::string& column, nb::handle spec) {
  rdf::Output output(column, read<std::string>(spec, "name").value_or(""));
  if (const auto index = read<std::size_t>(spec, "index")) output.index(*index);
  if (const nb::object label = spec.attr("label"); !label.is_none()) output.label(utf8(nb::str(label)));
  return output;
}

/// Calls the methods of inloop.rdf._Frame.
class PyFrame final : public rdf::detail::Frame {
 public:
  explicit PyFrame(nb::handle frame) : frame_(frame) {
    node = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(frame.attr("address")));
    plain_errors = true;
  }
  std::string column_type(const std::string& column) const override { return utf8(frame_.attr("column_type")(column)); }
  std::uintptr_t interpret(const std::string& code, const std::string& expression) const override {
    return nb::cast<std::uintptr_t>(frame_.attr("interpret")(code, expression));
  }

 private:
  nb::handle frame_;
};

void define(nb::handle frame, const nb::dict& outputs, const PyModel& model, const nb::dict& inputs, nb::handle per) {
  std::vector<rdf::Output> output_list;
  for (const auto& [column, spec] : outputs) output_list.push_back(to_output(utf8(column), spec));
  std::vector<rdf::Input> input_list;
  for (const auto& [name, spec] : inputs) input_list.push_back(to_input(utf8(name), spec));
  rdf::detail::define(PyFrame(frame), output_list, model.model(), input_list,
                      choose<rdf::Per>("per", per, {"auto", "event", "object"}));
}

}  // namespace

void bind_rdf(nb::module_& module) {
  using namespace nb::literals;
  module.def("_define", &define, "frame"_a, "outputs"_a, "model"_a, "inputs"_a, "per"_a.none());
}

}  // namespace inloop::python
