// Long calls, which Ctrl-C can stop.
#pragma once

#include <nanobind/nanobind.h>

#include "inloop/interrupt.hpp"

namespace inloop::python {

/// Releases the GIL, and lets Python's signal handlers run during the library's long calls.
class Interruptible {
  static void run_handlers() {
    const nanobind::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  }

  inloop::detail::InterruptCheck check_{run_handlers};
  nanobind::gil_scoped_release released_;
};

}  // namespace inloop::python
