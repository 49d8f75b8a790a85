// The arguments of define() and score(), as the library's spec.
#include "request.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "call.hpp"
#include "options.hpp"

namespace inloop::python {
namespace {

using namespace detail::columns;

/// An attribute of one of the classes of inloop._request; nothing if it is None or absent.
template <class T>
std::optional<T> read(nb::handle spec, const char* name) {
  const nb::object value = nb::getattr(spec, name, nb::none());
  if (value.is_none()) return std::nullopt;
  if constexpr (std::is_same_v<T, std::string>) {
    if (nb::isinstance<nb::str>(value)) return utf8(value);
  } else if constexpr (std::is_same_v<T, std::size_t>) {
    if (T result{}; nb::try_cast(value, result) && result <= INT32_MAX) return result;
  } else {
    if (T result{}; nb::try_cast(value, result)) return result;
  }
  throw Error(std::string(name) + " cannot be " + nb::repr(value).c_str());
}

GroupSpec to_group(nb::handle group) {
  const auto text = [&](const char* name) { return read<std::string>(group, name).value_or(""); };
  return {text("index"), text("count"), text("sort_by")};
}

InputSpec to_input(nb::handle name, nb::handle spec) {
  InputSpec input{.name = utf8(name)};
  if (const auto of = read<std::string>(spec, "of")) {
    input.mask_of = *of;
    input.invert = read<bool>(spec, "invert").value_or(false);
    return input;
  }
  input.columns = texts_of(spec.attr("names"));
  input.pad_to = read<std::size_t>(spec, "pad_to").value_or(unset);
  input.pad_values = nb::isinstance<nb::tuple>(spec.attr("pad_value"))
                         ? *read<std::vector<double>>(spec, "pad_value")
                         : std::vector{read<double>(spec, "pad_value").value_or(0)};
  input.truncate_to = read<std::size_t>(spec, "truncate_to").value_or(unset);
  input.features = choose<Features>("features", spec.attr("features"), {"auto", "first", "last"});
  input.group = to_group(spec.attr("group"));
  input.group.whole_event = nb::cast<bool>(spec.attr("_whole_event"));
  input.are_names = nb::cast<std::vector<bool>>(spec.attr("_are_names"));
  input.output_names = texts_of(spec.attr("_output_names"));
  for (const nb::handle scaling : spec.attr("_scalings")) {
    const auto at = [&](int i) { return nb::cast<double>(scaling[i]); };
    input.scalings.push_back({at(0), at(1), at(2), at(3), at(4)});
  }
  return input;
}

OutputSpec to_output(nb::handle column, nb::handle spec) {
  const nb::object label = spec.attr("label");
  return {.column = utf8(column),
          .output = read<std::string>(spec, "name").value_or(""),
          .index = read<std::size_t>(spec, "index").value_or(unset),
          .label = label.is_none() ? "" : utf8(nb::str(label)),
          .has_label = !label.is_none()};
}

/// For each input: its name, columns, pad_to, pad values, truncate_to, group's index, count and sort_by, and the
/// scalings, are_names, output_names and whole_event.
nb::list weaver(nb::handle path, const nb::list& variables, const nb::list& groups) {
  std::vector<std::pair<std::string, std::string>> texts;
  for (const nb::handle pair : variables) texts.emplace_back(utf8(pair[0]), utf8(pair[1]));
  std::vector<std::pair<std::string, GroupSpec>> group_specs;
  for (const nb::handle pair : groups) {
    group_specs.emplace_back(utf8(pair[0]), pair[1].is_none() ? GroupSpec{.whole_event = true} : to_group(pair[1]));
  }
  const auto length = [](std::size_t value) { return value == unset ? nb::none() : nb::cast(value); };
  nb::list inputs;
  for (const InputSpec& spec : read_weaver(utf8(path), texts, group_specs)) {
    nb::list scalings;
    for (const auto& [median, factor, lower, upper, replacement] : spec.scalings) {
      scalings.append(nb::make_tuple(median, factor, lower, upper, replacement));
    }
    inputs.append(nb::make_tuple(to_str(spec.name), to_strs(spec.columns), length(spec.pad_to), spec.pad_values,
                                 length(spec.truncate_to),
                                 nb::make_tuple(spec.group.index, spec.group.count, spec.group.sort_by),
                                 nb::make_tuple(nb::tuple(scalings), nb::tuple(nb::cast(spec.are_names)),
                                                nb::tuple(to_strs(spec.output_names)), spec.group.whole_event)));
  }
  return inputs;
}

}  // namespace

Spec read_request(nb::handle request, nb::handle models) {
  Spec spec;
  for (const nb::handle model : models) spec.models.push_back(nb::cast<const PyModel&>(model).model());
  for (const auto& [name, input] : nb::cast<nb::dict>(request.attr("inputs"))) {
    spec.inputs.push_back(to_input(name, input));
  }
  for (const auto& [column, output] : nb::cast<nb::dict>(request.attr("outputs"))) {
    spec.outputs.push_back(to_output(column, output));
  }
  spec.per = choose<Per>("per", request.attr("per"), {"auto", "event", "object", "constituent"});
  spec.fold = read<std::string>(request, "fold").value_or("");
  spec.where = read<std::string>(request, "where").value_or("");
  spec.otherwise = read<double>(request, "otherwise").value_or(spec.otherwise);
  return spec;
}

void bind_weaver(nb::module_& module) { module.def("_weaver", &weaver); }

}  // namespace inloop::python
