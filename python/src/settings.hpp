// Python's values as the library's settings, and back.
#pragma once

#include <nanobind/nanobind.h>

#include "arrays.hpp"
#include "recipe/json.hpp"

namespace inloop::python {

using detail::recipe::Json;

/// Takes None, numbers, text, paths, mappings, ordered collections, and what has a method `_settings` that gives one.
Json to_settings(nb::handle value);
nb::object from_settings(const Json& value);

}  // namespace inloop::python
