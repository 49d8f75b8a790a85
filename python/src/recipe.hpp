// The library's recipe, under inloop.Recipe.
#pragma once

#include <nanobind/nanobind.h>

namespace inloop::python {

void bind_recipe(nanobind::module_& module);

}  // namespace inloop::python
