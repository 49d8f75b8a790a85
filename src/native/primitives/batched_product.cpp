// Products of matrices that are not constant, as in attention.
#include <algorithm>

#include "native/kernels/copy.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"
#include "native/primitives/products.hpp"

namespace inloop::native {
namespace {

/// Rows of a right operand with more elements than this evict one another from the cache, the more so the rounder
/// their distance is. It is then copied into panels, if there are enough rows on the left to repay that.
constexpr std::int64_t most_unpacked = 16384;
constexpr std::int64_t fewest_rows_to_pack = 48;

/// A second output is the room for the panels. Without it, or while it is empty, the operand is read where it is.
class BatchedProduct final : public Primitive {
 public:
  /// With `by_dots`, the right operand is one column, and is given as a row.
  BatchedProduct(const TypedKernels& kernels, bool by_dots) : kernels_(kernels), by_dots_(by_dots) {}

  std::string describe() const override { return by_dots_ ? "matmul by dots" : "matmul"; }
  Action action() const override { return Action::batched_product; }
  std::vector<std::int64_t> settings() const override { return {by_dots_ ? 1 : 0}; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }
  std::int64_t row_multiple() const override { return by_dots_ ? 1 : kernels_.lanes; }
  double work_per_element(const Step& step) const override { return step.inputs[0].shape.back().hint(); }

  std::int64_t panel_width() const { return kernels_.tile_vectors * kernels_.lanes; }

 private:
  class Work final : public Task {
   public:
    Work(const BatchedProduct& how, const Step& step)
        : how_(how), step_(step), loops_({&step.outputs[0], &step.inputs[0], &step.inputs[1]}, step.parallel_axes) {}

    Call bind(Frame& frame) override {
      const std::size_t axis = step_.parallel_axes;
      const Tensor& a = step_.inputs[0];
      const Tensor& b = step_.inputs[1];
      product_.rows = frame(a.shape[axis]);
      product_.columns = frame(step_.outputs[0].shape.back());
      if (!loops_.bind(frame) || product_.rows == 0 || product_.columns == 0) return {};
      product_.depth = frame(a.shape[axis + 1]);
      product_.a_step = frame(a.strides[axis]);
      product_.weight_step = b_step_ = frame(b.strides[axis]);
      product_.out_step = frame(step_.outputs[0].strides[axis]);
      product_.panel_vectors = product_.columns + 1;  // The matrix is one panel.
      const TypedKernels& kernels = how_.kernels_.for_rows(product_.columns);
      kernel_ = how_.by_dots_ ? kernels.dots : kernels.tiles;
      panels_ = nullptr;
      if (step_.outputs.size() > 1 && frame(step_.outputs[1].shape[0]) != 0) {
        panels_ = frame(step_.outputs[1]);
        product_.panel_vectors = how_.kernels_.tile_vectors;
        product_.weight_step = how_.panel_width();
        product_.panel_step = product_.depth * product_.weight_step;
      } else if (product_.rows == 1 && !how_.by_dots_) {
        // A tile of one row has too few sums to keep the CPU busy. This adds in the same order.
        product_.panel_vectors = max_row_vectors(1);
        const TypedKernels& for_one = kernels.for_one_row(product_.columns);
        product_.panel_step = product_.panel_vectors * for_one.lanes;
        kernel_ = for_one.by_row(1, product_.panel_vectors, false);
      }
      return call_run(this);
    }

    void run() {
      loops_.for_each(0, [&](std::byte* const* at) {
        product_.out = at[0];
        product_.a = at[1];
        product_.weights = panels_ ? packed(at[2]) : at[2];
        kernel_(&product_);
      });
    }

   private:
    const std::byte* packed(const std::byte* b) const {
      const std::int64_t bytes = step_.inputs[1].buffer->element_bytes;
      const std::int64_t width = product_.weight_step;
      for (std::int64_t first = 0; first < product_.columns; first += width) {
        const Block block = {.to = panels_ + first * product_.depth * bytes,
                             .from = b + first * bytes,
                             .rows = product_.depth,
                             .columns = std::min(width, product_.columns - first),
                             .to_row = width,
                             .to_column = 1,
                             .from_row = b_step_,
                             .from_column = 1};
        copy_kernel(block, bytes)(&block);
      }
      return panels_;
    }

    const BatchedProduct& how_;
    const Step& step_;
    Loops loops_;
    ProductKernel kernel_ = nullptr;
    std::int64_t tap_ = 0;
    Product product_ = {.tap_count = 1, .taps = &tap_};
    std::int64_t b_step_ = 0;
    std::byte* panels_ = nullptr;
  };

  const TypedKernels& kernels_;
  bool by_dots_;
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
  const std::size_t axes = a.rank() - 2;
  const Dim& depth = b.shape[axes];
  const Dim& columns = b.shape.back();
  const bool by_dots = columns == 1;
  const auto primitive = std::make_shared<BatchedProduct>(graph.kernels.of(a.type()), by_dots);
  const Tensors operands = {with_contiguous_rows(a), with_contiguous_rows(by_dots ? move_axis(b, axes, axes + 1) : b)};
  Dims shape = a.shape;
  shape.back() = columns;
  Tensors outputs = {allocate_product(operands, shape, primitive->row_multiple())};
  outputs[0].buffer->may_be_scores = a.type() == ElementType::float32 && !by_dots && depth.known();
  const std::int64_t width = primitive->panel_width();
  const Dim packs = both(both(less(width, columns), less(most_unpacked, depth * columns)),
                         at_most(fewest_rows_to_pack, a.shape[axes]));
  if (packs != 0) outputs.push_back(graph.scratch(a.type(), packs * depth * ceil_div(columns, width) * width));
  return graph.add({primitive, operands, outputs, axes});
}

}  // namespace inloop::native
