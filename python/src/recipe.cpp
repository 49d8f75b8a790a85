// The library's recipe, under inloop.Recipe.
#include "recipe.hpp"

#include <nanobind/stl/vector.h>

#include "call.hpp"
#include "core/text.hpp"
#include "recipe/file.hpp"
#include "recipe/models.hpp"
#include "recipe/settings.hpp"
#include "recipe/weaver.hpp"
#include "settings.hpp"

namespace inloop::python {
namespace {

namespace recipe = detail::recipe;
using recipe::Spec;

std::string path_of(nb::handle path) { return utf8(nb::module_::import_("os").attr("fsencode")(path)); }

/// A _Spec, a Model or a path.
Spec open(nb::handle source) {
  if (nb::isinstance<Spec>(source)) return nb::cast<const Spec&>(source);
  if (nb::isinstance<PyModel>(source)) return {.models = {nb::cast<const PyModel&>(source).model()}};
  if (!nb::isinstance<nb::str>(source) && !nb::hasattr(source, "__fspath__")) {
    fail("expected an inloop.Model, a Recipe or a path, or a list of models, got ", utf8(nb::repr(source)));
  }
  const std::string path = path_of(source);
  const nb::gil_scoped_release released;
  return recipe::open(path);
}

/// A tuple is a model and its own columns, and a list has several of any of these.
Spec open_all(nb::handle source) {
  if (nb::isinstance<nb::tuple>(source)) return recipe::with_own_columns(open(source[0]), to_settings(source[1]));
  if (!nb::isinstance<nb::list>(source)) return open(source);
  std::vector<Spec> parts;
  for (const nb::handle part : source) parts.push_back(open_all(part));
  return recipe::join_models(std::move(parts));
}

void make(Spec* self, nb::handle sources, nb::handle settings, nb::handle name) {
  new (self) Spec(recipe::with_settings(open_all(sources), to_settings(settings), to_settings(name)));
}

Spec restore(nb::handle models, nb::handle document) {
  std::vector<Model> loaded;
  for (const nb::handle model : models) loaded.push_back(nb::cast<const PyModel&>(model).model());
  return recipe::from_document(std::move(loaded), to_settings(document));
}

/// What cli/apply/request.cpp reads.
nb::bytes request(const Spec& spec, nb::handle kept) {
  Json given = {{"recipe", recipe::record_of(spec)}, {"files", recipe::files_of(spec)}, {"keep", texts_of(kept)}};
  for (const Model& model : spec.models) given["models"].push_back(model.serialize());
  const std::vector<std::uint8_t> bytes = Json::to_cbor(given);
  return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

void bind_recipe(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Spec>(module, "_Spec")
      .def("__init__", &make, "sources"_a.none(), "settings"_a, "name"_a.none())
      .def_static("restore", &restore)
      .def_prop_ro("models",
                   [](const Spec& self) { return std::vector<PyModel>(self.models.begin(), self.models.end()); })
      .def_ro("names_outputs", &Spec::names_outputs)
      .def("document", [](const Spec& self) { return from_settings(recipe::document_of(self)); })
      .def("describe", [](const Spec& self) { return to_str(recipe::describe(self)); })
      .def("save", [](const Spec& self, nb::handle path) { recipe::save(self, path_of(path)); })
      .def("request", &request);
  module.def(
      "_weaver",
      [](nb::handle path, nb::handle variables, nb::handle groups) {
        return from_settings(recipe::read_weaver(path_of(path), to_settings(variables), to_settings(groups)));
      },
      "file"_a, "variables"_a.none(), "groups"_a.none());
}

}  // namespace inloop::python
