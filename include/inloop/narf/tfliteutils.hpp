// A replacement for narf's tflite_helper. With this folder on the include path, `#include "tfliteutils.hpp"` finds it.
#pragma once

#include <string>
#include <tuple>

#include "../eigen.hpp"
#include "../model.hpp"
#include "pinned_model.hpp"

namespace narf {

/// One signature of a TFLite file. Safe to copy, and to call from any thread.
class tflite_helper : public inloop::detail::PinnedModel {
 public:
  /// An axis that the file leaves open has the length 1, as in TFLite. `nslots` contexts are prepared; any number of
  /// threads may call.
  tflite_helper(const std::string& filename, const std::string& signature = "serving_default", unsigned nslots = 1)
      : PinnedModel(load(filename, signature), nslots) {}

 private:
  static inloop::Model load(const std::string& filename, const std::string& signature) {
    inloop::Options options;
    options.signature = signature;
    const inloop::Model declared(filename, options);
    for (const inloop::ValueInfo& input : declared.inputs()) {
      for (const inloop::Dimension& axis : input.shape) {
        if (!axis.is_fixed()) options.dimensions[axis.name] = 1;
      }
    }
    return options.dimensions.empty() ? declared : inloop::Model(filename, options);
  }
};

}  // namespace narf
