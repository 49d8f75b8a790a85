// The C interface's handle of a model that is already loaded.
#pragma once

#include "inloop/inloop.h"
#include "inloop/model.hpp"

namespace inloop::detail {

INLOOP_API inloop_model* make_c_model(const Model& model);

}  // namespace inloop::detail
