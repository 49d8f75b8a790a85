// The library's scorer on NumPy buffers, under inloop.score.
#pragma once

#include <nanobind/nanobind.h>

namespace inloop::python {

void bind_scorer(nanobind::module_& module);

}  // namespace inloop::python
