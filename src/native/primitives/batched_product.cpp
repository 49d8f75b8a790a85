// Products of matrices that are not constant, as in attention.
#include <algorithm>

#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

class BatchedProduct final : public Primitive {
 public:
  explicit BatchedProduct(const TypedKernels& kernels) : kernels_(kernels) {}

  std::string describe() const override { return "matmul"; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(kernels_.tiles, step); }
  std::int64_t row_multiple() const override { return kernels_.lanes; }
  double work_per_element(const Step& step) const override { return step.inputs[0].shape.back().hint(); }

 private:
  class Work final : public Task {
   public:
    Work(ProductKernel kernel, const Step& step)
        : kernel_(kernel),
          step_(step),
          loops_({&step.outputs[0], &step.inputs[0], &step.inputs[1]}, step.parallel_axes) {}

    Call bind(Frame& frame) override {
      const std::size_t axis = step_.parallel_axes;
      const Tensor& a = step_.inputs[0];
      const Tensor& b = step_.inputs[1];
      product_.rows = frame(a.shape[axis]);
      product_.columns = frame(b.shape[axis + 1]);
      if (!loops_.bind(frame) || product_.rows == 0 || product_.columns == 0) return {};
      product_.depth = frame(a.shape[axis + 1]);
      product_.a_step = frame(a.strides[axis]);
      product_.weight_step = frame(b.strides[axis]);
      product_.out_step = frame(step_.outputs[0].strides[axis]);
      product_.panel_vectors = product_.columns + 1;  // The matrix is one panel.
      return call_run(this);
    }

    void run() {
      loops_.for_each(0, [&](std::byte* const* at) {
        product_.out = at[0];
        product_.a = at[1];
        product_.weights = at[2];
        kernel_(&product_);
      });
    }

   private:
    ProductKernel kernel_;
    const Step& step_;
    Loops loops_;
    std::int64_t tap_ = 0;
    Product product_ = {.tap_count = 1, .taps = &tap_};
  };

  const TypedKernels& kernels_;
};

}  // namespace

Tensor allocate_product(const Tensors& operands, const Dims& shape, std::int64_t row_multiple) {
  Dims padded = shape;
  if (std::ranges::all_of(operands, &Tensor::is_constant)) {
    padded.back() = ceil_div(shape.back(), row_multiple) * row_multiple;
  }
  Tensor result = operands[0].graph().allocate(operands[0].type(), padded);
  result.shape = shape;
  return result;
}

Tensor batched_product(const Tensor& a, const Tensor& b) {
  Graph& graph = a.graph();
  const auto primitive = std::make_shared<BatchedProduct>(graph.kernels.of(a.type()));
  const Tensors operands = {with_contiguous_rows(a), with_contiguous_rows(b)};
  Dims shape = a.shape;
  shape.back() = b.shape.back();
  return graph.add({primitive, operands, {allocate_product(operands, shape, primitive->row_multiple())}, a.rank() - 2});
}

}  // namespace inloop::native
