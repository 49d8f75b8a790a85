// Softmax and normalisation of rows.
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// A function from contiguous rows to rows of the same length.
class RowFunction : public Primitive {
 public:
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }

 private:
  virtual void apply(const Rows& rows) const = 0;

  class Work final : public Task {
   public:
    Work(const RowFunction& function, const Step& step)
        : function_(function), x_(step.inputs[0]), loops_({&step.outputs[0], &x_}, step.parallel_axes) {}

    Call bind(Frame& frame) override {
      rows_.length = frame(x_.shape.back());
      if (!loops_.bind(frame) || rows_.length == 0) return {};
      rows_.rows = loops_.length(0);
      rows_.step = loops_.step(1, 0);
      return call_run(this);
    }

    void run() {
      loops_.for_each(1, [&](std::byte* const* at) {
        rows_.out = at[0];
        rows_.in = at[1];
        function_.apply(rows_);
      });
    }

   private:
    const RowFunction& function_;
    const Tensor& x_;
    Loops loops_;
    Rows rows_ = {};
  };
};

class Softmax final : public RowFunction {
 public:
  Softmax(const TypedKernels& kernels, bool logarithm) : kernels_(kernels), logarithm_(logarithm) {}
  std::string describe() const override { return logarithm_ ? "log softmax" : "softmax"; }
  Action action() const override { return logarithm_ ? Action::log_softmax : Action::softmax; }

 private:
  void apply(const Rows& rows) const override {
    const bool goes_across_lanes = rows.rows >= kernels_.lanes && !logarithm_;
    (goes_across_lanes ? kernels_ : kernels_.for_rows(rows.length)).softmax(rows, logarithm_);
  }

  const TypedKernels& kernels_;
  bool logarithm_;
};

class Normalize final : public RowFunction {
 public:
  Normalize(const TypedKernels& kernels, Normalization how) : kernels_(kernels), how_(how) {}

  std::string describe() const override {
    return text(how_.centre ? "layer norm" : "rms norm", how_.scale ? " + mul" : "", how_.shift ? " + bias" : "");
  }

  Action action() const override { return Action::normalization; }
  std::vector<std::int64_t> settings() const override {
    return {how_.centre ? 1 : 0, how_.scale ? 1 : 0, how_.shift ? 1 : 0};
  }

  bool absorb(Op op, const Tensor& other) override {
    if (how_.shift || !(op == Op::add || (op == Op::mul && !how_.scale))) return false;
    const std::optional<Tensor> row = constant_row(other);
    if (!row || !has_contiguous_rows(*row)) return false;
    Storage& copy = op == Op::mul ? scale_ : shift_;
    const std::int64_t size = row->buffer->element_bytes;
    copy.reserve(row->shape[0].factor * size);
    std::memcpy(copy.data(), row->buffer->constant.data() + row->offset.factor * size, row->shape[0].factor * size);
    (op == Op::mul ? how_.scale : how_.shift) = copy.data();
    return true;
  }

 private:
  void apply(const Rows& rows) const override { kernels_.for_rows(rows.length).normalize(rows, how_); }

  const TypedKernels& kernels_;
  Normalization how_;
  Storage scale_;
  Storage shift_;
};

Tensor add_row_function(std::shared_ptr<RowFunction> function, const Tensor& x) {
  const std::size_t axes = x.rank() - 1;
  const Tensor rows = with_contiguous_rows(x);
  Axes order = memory_order({index_axis(rows, axes)});
  order.push_back(axes);
  const Tensor input = transpose(rows, order);
  return transpose(x.graph().add({std::move(function), {input}, {x.graph().allocate(x.type(), input.shape)}, axes}),
                   inverse(order));
}

}  // namespace

Tensor softmax(const Tensor& x, bool logarithm) {
  const TypedKernels& kernels = x.graph().kernels.of(x.type());
  if (kernels.softmax) return add_row_function(std::make_shared<Softmax>(kernels, logarithm), x);
  const Axes last = {x.rank() - 1};
  const Tensor shifted = x - reduce(x, last, Reduction::max);
  const Tensor exponential = apply(Op::exp, shifted);
  const Tensor sum = reduce(exponential, last, Reduction::sum);
  return logarithm ? shifted - apply(Op::log, sum) : exponential / sum;
}

Tensor normalize(const Tensor& x, double epsilon, bool centre) {
  return add_row_function(std::make_shared<Normalize>(x.graph().kernels.of(x.type()), Normalization{centre, epsilon}),
                          x);
}

}  // namespace inloop::native
