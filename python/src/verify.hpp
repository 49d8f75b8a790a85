// The binding of verify() and generate().
#pragma once

#include <nanobind/nanobind.h>

#include "call.hpp"

namespace inloop::python {

/// Adds Model.verify, Model.generate and their results.
void bind_verify(nb::module_& module, nb::class_<PyModel>& model);

}  // namespace inloop::python
