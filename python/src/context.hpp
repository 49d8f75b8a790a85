// Calls through a context: for state, and for values that are not dense tensors.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "arrays.hpp"
#include "inloop/model.hpp"

namespace inloop::python {

/// Sets the inputs that `inputs` names, and no others, whatever their kind. None leaves an optional one unset.
void set_inputs(const Model& model, Context& context, nb::handle inputs);

/// Runs without the GIL, and returns copies of the results that `outputs` names.
nb::dict run_and_copy(const Model& model, Context& context, nb::handle outputs);

void bind_context(nb::module_& module);

/// The class that Python calls Context.
class PyContext {
 public:
  explicit PyContext(const Model& model);

  nb::dict run(nb::handle inputs, nb::handle outputs);
  void feed_back(nb::handle output, nb::handle input);
  void reset_state();

 private:
  void check_idle() const;

  Model model_;
  Context context_;
  bool running_ = false;  ///< Guarded by the GIL.
};

}  // namespace inloop::python
