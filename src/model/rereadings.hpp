// The variants of a forest that are made by reading its own file again.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "formats/ranks.hpp"
#include "inloop/model.hpp"

namespace inloop::detail {

/// Each is compiled on first need. `forest` owns this object, and has its original.
class Rereadings {
 public:
  struct Ranked {
    formats::Ranks ranks;
    std::shared_ptr<const ModelState> model;  ///< Takes the ranks of float64 features.
  };

  const Ranked& ranked(const ModelState& forest);
  /// The model as it is with this Options::categories.
  Model with_categories(const ModelState& forest, const std::vector<std::string>& variables);

 private:
  std::mutex mutex_;
  std::atomic<bool> has_ranked_ = false;
  Ranked ranked_;
  std::map<std::vector<std::string>, Model> with_categories_;
};

}  // namespace inloop::detail
