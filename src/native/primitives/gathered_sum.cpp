// Chosen rows of a matrix plus other rows, in one pass: the first layer of a graph's edges, once its nodes have had it.
#include "native/primitives/epilogue.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

/// Reads {indices, addend, table}. The step's dims are the length and the stride of the table's rows.
class GatherAndAdd final : public Primitive {
 public:
  GatherAndAdd(const Kernels& kernels, std::int64_t columns) : kernels_(kernels.float32.for_rows(columns)) {}

  std::string describe() const override { return "gather + add" + epilogue_.describe(); }
  Action action() const override { return Action::sparse_product; }
  std::vector<std::int64_t> settings() const override { return epilogue_.settings({}); }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  bool absorb(Op op, const Tensor& other) override { return epilogue_.absorb(op, other); }
  bool makes_zeros() const override { return epilogue_.makes_zeros(); }
  std::int64_t row_multiple() const override { return kernels_.lanes; }

 private:
  class Work final : public Task {
   public:
    Work(const GatherAndAdd& how, const Step& step)
        : step_(step),
          loops_({&step.outputs[0], &step.inputs[0], &step.inputs[1]}, step.parallel_axes),
          sum_{.length = step.outputs[0].shape.back().factor, .epilogue = how.epilogue_.values()},
          kernel_(how.kernels_.gathered_sum) {}

    Call bind(Frame& frame) override {
      if (!loops_.bind(frame)) return {};
      sum_.table = reinterpret_cast<const float*>(frame(step_.inputs[2]));
      sum_.table_rows = frame(step_.dims[0]);
      sum_.table_step = frame(step_.dims[1]);
      sum_.rows = loops_.length(0);
      sum_.out_step = loops_.step(0, 0);
      sum_.index_step = loops_.step(1, 0);
      sum_.addend_step = loops_.step(2, 0);
      return call_run(this);
    }

    void run() {
      loops_.for_each(1, [&](std::byte* const* at) {
        sum_.out = reinterpret_cast<float*>(at[0]);
        sum_.indices = reinterpret_cast<const std::int64_t*>(at[1]);
        sum_.addend = reinterpret_cast<const float*>(at[2]);
        kernel_(sum_);
      });
    }

   private:
    const Step& step_;
    Loops loops_;
    GatheredSum sum_;
    void (*kernel_)(const GatheredSum&);
  };

  const TypedKernels& kernels_;
  EpilogueOperations epilogue_;
};

}  // namespace

Tensor gathered_sum(const Tensor& matrix, const Tensor& indices, const Tensor& addend) {
  Graph& graph = matrix.graph();
  graph.may_refuse_values = graph.may_refuse_values || !indices.is_constant();
  const Tensor table = with_contiguous_rows(matrix);
  const Dims shape = concatenated(indices.shape, {table.shape[1]});
  const Tensors inputs = {cast(indices, ElementType::int64), broadcast_to(with_contiguous_rows(addend), shape),
                          index_axis(table, 0)};
  const auto primitive = std::make_shared<GatherAndAdd>(graph.kernels, shape.back().factor);
  const Tensor result = allocate_product({table, inputs[0], inputs[1]}, shape, primitive->row_multiple());
  return graph.add({primitive, inputs, {result}, indices.rank(), {table.shape[0], table.strides[0]}});
}

}  // namespace inloop::native
