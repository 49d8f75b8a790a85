// The binding of define().
#pragma once

#include <nanobind/nanobind.h>

namespace inloop::python {

/// Adds the function behind inloop.rdf.define.
void bind_rdf(nanobind::module_& module);

}  // namespace inloop::python
