// What the tuple call shares with run_rows.
#pragma once

#include <memory>
#include <vector>

#include "model/context_state.hpp"

namespace inloop::detail {

struct Release {
  void operator()(PoolSlot* slot) const {
    slot->state.end_lease();
    slot->release();
  }
};
using Claim = std::unique_ptr<PoolSlot, Release>;

/// Checks that the tensors are all named, each once, or else are one for each of the model's.
void check_list(const ModelState& model, TensorRefs tensors, const char* what, const std::vector<ValueInfo>& infos);

}  // namespace inloop::detail
