#pragma once

#include <nanobind/nanobind.h>

#include "inloop/options.hpp"

namespace inloop::python {

/// Reads the arguments of Model(). One that is unknown or has a bad value is an Error.
Options read_options(nanobind::handle engine, const nanobind::dict& keywords);

}  // namespace inloop::python
