// The variants of a model that take many rows at once.
#pragma once

#include <array>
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

 private:
  struct Entry {
    std::once_flag compiled;
    std::unique_ptr<const ModelState> model;
  };
  std::array<Entry, 2> entries_;
};

}  // namespace inloop::detail
