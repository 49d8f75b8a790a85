// The steps of a plan, and what a primitive must provide.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "native/ir/tensor.hpp"
#include "native/kernels/op.hpp"

namespace inloop {
struct Ports;
}

namespace inloop::native {

/// A context's values for the plan's unknowns.
struct Frame {
  std::int64_t operator()(const Dim& dim) const { return evaluate(dim, registers); }
  /// The first element of a view. Of an empty view, it may lie outside the buffer.
  std::byte* operator()(const Tensor& tensor) const {
    const Buffer& buffer = *tensor.buffer;
    std::byte* const start = buffer.constant.data() ? buffer.constant.data() : addresses[buffer.block];
    return start + (*this)(tensor.offset) * buffer.element_bytes;
  }

  std::int64_t* registers;
  std::byte** addresses;
  Ports* ports;
  /// The roots that steps of the running stage have given a new value.
  std::uint64_t changed = 0;
  /// Counts up whenever an address changes.
  std::uint64_t moves = 1;
};

/// One entry of a context's run list. Without a function, there is nothing to do.
struct Call {
  void (*function)(const void*) = nullptr;
  const void* argument = nullptr;
};

/// One step's state in one context.
class alignas(64) Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Takes up new lengths and addresses. Neither this nor the call may allocate.
  virtual Call bind(Frame& frame) = 0;

 protected:
  /// A call of `self->run()`.
  template <class Self>
  static Call call_run(Self* self) {
    return {[](const void* task) { static_cast<Self*>(const_cast<void*>(task))->run(); }, self};
  }
};

struct Step;

/// What a rewrite may do to a result.
enum class Rounding : std::uint8_t {
  same,       ///< Nothing: it keeps its bits.
  regrouped,  ///< It may be rounded in another order.
};

/// A kind of step, with its settings and packed weights.
class Primitive {
 public:
  virtual ~Primitive() = default;

  /// "dense 16x32 + bias + relu". Two steps that round differently must be described differently.
  virtual std::string describe() const = 0;
  /// The step and this primitive outlive the task.
  virtual std::unique_ptr<Task> task(const Step& step) const = 0;

  /// Tries to take over an elementwise operation on the result, which is the first operand. `other` has the result's
  /// shape, or is omitted for a unary operation.
  virtual bool absorb(Step& /*step*/, Op /*op*/, const Tensor& /*other*/, Rounding /*allowed*/) { return false; }
  /// Tries to take over an addition, subtraction, product or division of its first input by a constant row, which
  /// regroups the arithmetic. It is called for the nearest such operation first, and before any absorb().
  virtual bool absorb_before(Op /*op*/, const Tensor& /*row*/) { return false; }
  /// Whether its results are sums of rounded terms, whatever its inputs are.
  virtual bool always_rounds() const { return false; }
  /// Whether about half of its results are zero, and a note to the step that reads those.
  virtual bool makes_zeros() const { return false; }
  virtual void expect_zeros() {}
  /// Called once, after fusion.
  virtual void pack(Step& /*step*/) {}
  /// The result's last axis must be padded to a multiple of this many elements.
  virtual std::int64_t row_multiple() const { return 1; }
  /// Operations for each element of the largest operand.
  virtual double work_per_element(const Step& /*step*/) const { return 1; }
  /// Whether it only moves values, so that it cannot affect how a result is rounded.
  virtual bool only_moves() const { return false; }
};

struct Step {
  std::shared_ptr<Primitive> primitive;
  Tensors inputs;
  /// Views of new buffers. Kernels may write up to Storage::slack past a buffer's end, and read as far past any view.
  Tensors outputs;
  /// How many leading axes of the operands are independent: an index along one reads only that index of the inputs.
  std::size_t parallel_axes = 0;
  /// Every other Dim that the task evaluates.
  Dims dims;

  /// The roots that the step gives a value. It is the last of its stage.
  Dims defines;
  /// Whether it hands its input to the caller.
  bool publishes = false;
  /// The step runs only if this is not 0.
  Dim guard = 1;
  /// The ONNX nodes that it stands for, as positions in Graph::labels.
  std::vector<std::size_t> nodes;
};

/// Calls `use` with each Dim that binding a step evaluates.
template <class Use>
void for_each_dim(const Step& step, const Use& use) {
  for (const Tensors* operands : {&step.inputs, &step.outputs}) {
    for (const Tensor& tensor : *operands) {
      for (const Dim& length : tensor.shape) use(length);
      for (const Dim& stride : tensor.strides) use(stride);
      use(tensor.offset);
    }
  }
  for (const Dim& dim : step.dims) use(dim);
  use(step.guard);
}

}  // namespace inloop::native
