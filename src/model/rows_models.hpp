// The variants of a model that take many rows at once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "native/native.hpp"

namespace inloop::detail {

class ModelState;

class RowModels {
 public:
  RowModels();
  RowModels(const RowModels&) = delete;
  RowModels& operator=(const RowModels&) = delete;
  ~RowModels();

  /// Compiled on first need. Null if `single`, the owner of this object, has to be run row by row.
  const ModelState* find(const ModelState& single, native::RowAxis axis);

  /// The most bytes of inputs that a batch has had and yet been quick. Calls that can be interrupted keep near this.
  std::atomic<std::int64_t> quick_bytes = 0;

 private:
  struct Entry {
    std::atomic<bool> compiled = false;
    std::unique_ptr<const ModelState> model;
  };
  std::mutex mutex_;
  std::array<Entry, 2> entries_;
};

}  // namespace inloop::detail
