// The keywords of Model(), as the library's options.
#pragma once

#include <nanobind/nanobind.h>

#include <initializer_list>
#include <string>

#include "arrays.hpp"
#include "inloop/options.hpp"

namespace inloop::python {

/// The enumerator at the position of `value` in `names`.
template <class Enum>
Enum choose(const std::string& option, nb::handle value, std::initializer_list<std::string> names) {
  std::string listed;
  for (const std::string& name : names) {
    if (to_str(name).equal(value)) return static_cast<Enum>(&name - names.begin());
    listed += (listed.empty() ? "'" : ", '") + name + "'";
  }
  throw Error(option + " must be one of " + listed + ", got " + nb::repr(value).c_str());
}

/// Reads the arguments of Model(). One that is unknown or has a bad value is an Error.
Options read_options(nb::handle engine, const nb::dict& keywords);

}  // namespace inloop::python
