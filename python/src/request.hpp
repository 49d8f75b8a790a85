// The arguments of define() and score(), as the library's spec.
#pragma once

#include <nanobind/nanobind.h>

#include "arrays.hpp"
#include "inloop/columns/spec.hpp"

namespace inloop::python {

/// `request` is an inloop._request.Request, and `models` a list of Model.
detail::columns::Spec read_request(nb::handle request, nb::handle models);

/// Binds the reader of weaver's files.
void bind_weaver(nb::module_& module);

}  // namespace inloop::python
