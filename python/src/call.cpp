// Calling a model with dictionaries of arrays.
#include "call.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "context.hpp"
#include "interruptible.hpp"

namespace inloop::python {
namespace {

bool is_dense(const ValueInfo& info) { return info.kind == ValueKind::tensor && !info.optional; }

/// The results that a caller asks for.
class Outputs : public TensorList<OutputArray> {
 public:
  Outputs(const Model& model, const std::vector<nb::str>& names) : TensorList(names.size()), names_(names) {
    for (std::size_t i = 0; i < size(); ++i) {
      const ValueInfo& info = model.outputs()[model.output_index(name_of(model, names[i]))];
      (*this)[i].expect(info.name, info.type);
    }
  }

  nb::dict take() {
    nb::dict result;
    for (std::size_t i = 0; i < size(); ++i) result[names_[i]] = (*this)[i].take();
    return result;
  }

 private:
  const std::vector<nb::str>& names_;
};

}  // namespace

std::string name_of(const Model& model, nb::handle name) {
  if (!nb::isinstance<nb::str>(name)) {
    throw Error(model.name() + ": inputs and outputs are named by strings, got " + nb::repr(name).c_str());
  }
  Py_ssize_t size = 0;
  if (const char* text = PyUnicode_AsUTF8AndSize(name.ptr(), &size)) return {text, static_cast<std::size_t>(size)};
  PyErr_Clear();
  return utf8(name);
}

const ValueInfo& input_named(const Model& model, nb::handle name) {
  const std::string text = name_of(model, name);
  const std::vector<ValueInfo>& defaults = model.inputs_with_defaults();
  const auto found = std::ranges::find(defaults, text, &ValueInfo::name);
  return found != defaults.end() ? *found : model.inputs()[model.input_index(text)];
}

std::vector<nb::str> chosen_names(const Model& model, nb::handle names) {
  std::vector<nb::str> result;
  if (names.is_none()) return result;
  if (nb::isinstance<nb::str>(names)) return {nb::borrow<nb::str>(names)};
  for (const nb::handle name : names) result.push_back(to_str(name_of(model, name)));
  return result;
}

nb::dict by_name(const Model& model, nb::handle values) {
  if (nb::isinstance<nb::dict>(values)) return nb::borrow<nb::dict>(values);
  if (nb::isinstance(values, nb::module_::import_("collections.abc").attr("Mapping"))) {
    return nb::borrow<nb::dict>(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(values));
  }
  if (model.inputs().size() != 1) {
    throw Error(model.name() + ": the model has " + std::to_string(model.inputs().size()) +
                " inputs, so give them as {name: array}");
  }
  nb::dict result;
  result[to_str(model.inputs()[0].name)] = values;
  return result;
}

Inputs::Inputs(const Model& model, nb::handle values) : Inputs(model, by_name(model, values)) {}

Inputs::Inputs(const Model& model, const nb::dict& values) : TensorList(values.size()) {
  std::size_t i = 0;
  for (const auto& [key, value] : values) {
    if (i == size()) break;  // Reading a value may run code that adds to the dictionary.
    (*this)[i++].read(model, input_named(model, key).name, nb::borrow(value));
  }
}

PyModel::PyModel(const Model& model)
    : model_(model),
      all_dense_(std::ranges::all_of(model.inputs(), is_dense) && std::ranges::all_of(model.outputs(), is_dense)) {
  for (const ValueInfo& output : model.outputs()) output_names_.push_back(to_str(output.name));
}

nb::dict PyModel::run(nb::handle inputs, nb::handle outputs) {
  // Winning the GIL back from a busy thread takes milliseconds, so a quick call keeps it.
  constexpr std::chrono::microseconds quick{20};
  using Clock = std::chrono::steady_clock;

  if (!all_dense_) {
    const Lease context = model_.lease();
    set_inputs(model_, *context, inputs);
    return run_and_copy(model_, *context, outputs);
  }
  Inputs in(model_, inputs);
  const std::vector<nb::str> chosen = chosen_names(model_, outputs);
  Outputs out(model_, outputs.is_none() ? output_names_ : chosen);
  std::size_t elements = 0;
  for (std::size_t i = 0; i < in.size(); ++i) elements += in[i].shape.count();

  std::optional<nb::gil_scoped_release> released;
  if (elements >= quick_below_) released.emplace();
  const Clock::time_point start = Clock::now();
  model_.run(in.refs(), out.refs());
  const bool was_quick = Clock::now() - start < quick;
  released.reset();
  quick_below_ = was_quick ? std::max(quick_below_, elements + 1) : std::min(quick_below_, elements);
  return out.take();
}

nb::dict PyModel::run_rows(nb::handle inputs, nb::handle outputs, unsigned threads) const {
  const Inputs in(model_, inputs);
  const std::vector<nb::str> chosen = chosen_names(model_, outputs);
  Outputs out(model_, outputs.is_none() ? output_names_ : chosen);
  {
    const Interruptible released;
    model_.run_rows(in.refs(), out.refs(), threads);
  }
  return out.take();
}

}  // namespace inloop::python
