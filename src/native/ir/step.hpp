// The steps of a plan, and what a primitive must provide.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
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
  /// Gives a root its value, for the stages that follow.
  void define(const Dim& root, std::int64_t value) {
    if (std::exchange(registers[root.reg], value) != value) changed |= root.roots();
  }

  std::int64_t* registers;
  std::byte** addresses;
  Ports* ports;
  /// The roots that steps of the running stage have given a new value.
  std::uint64_t changed = 0;
  /// Counts up whenever an address changes.
  std::uint64_t moves = 1;
  /// The stage that runs after this one. The last step of a loop sets it back.
  std::size_t next_stage = 0;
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

struct Layer;
struct Step;

/// What a step does to its values.
enum class Action : std::uint8_t {
  move,      ///< Only copies them.
  in_order,  ///< A plain loop, which has one way to round: a search, a scan, a scatter or a forest.
  map,
  reduction,
  softmax,
  log_softmax,
  normalization,
  dense,
  sparse_product,
  batched_product,
  attention,
  recurrence,
};

/// A kind of step, with its settings and packed weights.
class Primitive {
 public:
  virtual ~Primitive() = default;

  /// For people: "dense 16x32 + bias + relu".
  virtual std::string describe() const = 0;
  virtual Action action() const = 0;
  /// Whatever else decides how its results are rounded. Two steps with one action and equal settings round alike.
  virtual std::vector<std::int64_t> settings() const { return {}; }
  /// The step and this primitive outlive the task.
  virtual std::unique_ptr<Task> task(const Step& step) const = 0;

  /// Of a dense step: its description, which the passes edit until it is packed.
  virtual Layer* layer() { return nullptr; }
  /// Of any other: tries to take over an elementwise operation on the result, which is the first operand, with the same
  /// bits. `other` has the result's shape, or is omitted for a unary operation.
  virtual bool absorb(Op /*op*/, const Tensor& /*other*/) { return false; }
  /// Whether half or more of its results are likely to be zero, as those of a ReLU are.
  virtual bool makes_zeros() const { return false; }
  /// Lets it compute in integers, if it has weights for which that pays.
  virtual void allow_integers() {}
  /// Called once, after fusion.
  virtual void pack(Step& /*step*/) {}
  /// The result's last axis must be padded to a multiple of this many elements.
  virtual std::int64_t row_multiple() const { return 1; }
  /// Operations for each element of the largest operand.
  virtual double work_per_element(const Step& /*step*/) const { return 1; }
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
  /// An earlier step's input, if this one may do that step's work too.
  Tensors borrowed;

  /// The roots that the step gives a value. It is the last of its stage.
  Dims defines;
  /// For the last step of a loop: the stage that it goes back to. It also writes to some of its inputs.
  std::optional<std::size_t> repeats_from;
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
  for (const Tensors* operands : {&step.inputs, &step.outputs, &step.borrowed}) {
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
