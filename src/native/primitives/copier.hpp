// Copying between two strided views.
#pragma once

#include "native/kernels/copy.hpp"
#include "native/primitives/loops.hpp"

namespace inloop::native {

/// The part of a task that copies one view to another of its shape.
class Copier {
 public:
  Copier(const Tensor& from, const Tensor& to)
      : loops_({&to, &from}, to.rank()), element_bytes_(to.buffer->element_bytes) {}

  Call bind(const Frame& frame) {
    if (!loops_.bind(frame)) return {};
    block_ = {loops_.start(0),   loops_.start(1),   loops_.length(1),  loops_.length(0),
              loops_.step(0, 1), loops_.step(0, 0), loops_.step(1, 1), loops_.step(1, 0)};
    kernel_ = copy_kernel(block_, element_bytes_);
    if (loops_.depth() <= 2) return {kernel_, &block_};
    return {[](const void* self) { static_cast<Copier*>(const_cast<void*>(self))->run(); }, this};
  }

  /// After a bind to a row-major destination: whether the source is laid out just as that is.
  bool is_plain() const { return loops_.depth() == 0 || (loops_.depth() == 1 && loops_.step(1, 0) == 1); }

 private:
  void run() {
    loops_.for_each(2, [&](std::byte* const* at) {
      block_.to = at[0];
      block_.from = at[1];
      kernel_(&block_);
    });
  }

  Loops loops_;
  std::int64_t element_bytes_;
  Block block_ = {};
  CopyKernel kernel_ = nullptr;
};

}  // namespace inloop::native
