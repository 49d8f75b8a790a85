// Reductions.
#include <algorithm>

#include "core/element.hpp"
#include "native/primitives/combine.hpp"
#include "native/primitives/lines.hpp"
#include "native/primitives/loops.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// Reduces the last axis of floating values, whatever its stride, in the same order.
class Reduce final : public Primitive {
 public:
  Reduce(const TypedKernels& kernels, Reduction kind) : kernels_(kernels), kind_(kind) {}

  std::string describe() const override { return name_of(kind_); }
  Action action() const override { return Action::reduction; }
  std::vector<std::int64_t> settings() const override { return {static_cast<std::int64_t>(kind_)}; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(*this, step); }

 private:
  using Kernel = void (*)(const Rows&);

  class Work final : public Task {
   public:
    Work(const Reduce& reduce, const Step& step)
        : reduce_(reduce), x_(step.inputs[0]), loops_({&step.outputs[0], &x_}, step.parallel_axes) {}

    Call bind(Frame& frame) override {
      if (!loops_.bind(frame)) return {};
      const std::int64_t length = frame(x_.shape.back());
      const std::int64_t stride = frame(x_.strides.back());
      const bool by_row = stride == 1 || length <= 1;
      inner_ = by_row || loops_.step(1, 0) == 1 ? 1 : 0;
      rows_ = by_row ? Rows{.rows = loops_.length(0), .length = length, .step = loops_.step(1, 0)}
                     : Rows{.rows = length, .length = inner_ == 1 ? loops_.length(0) : 1, .step = stride};
      const TypedKernels& kernels = reduce_.kernels_.for_rows(rows_.length);
      kernel_ = (by_row ? kernels.reduce_rows : kernels.reduce_columns)[static_cast<int>(reduce_.kind_)];
      return call_run(this);
    }

    void run() {
      loops_.for_each(inner_, [&](std::byte* const* at) {
        rows_.out = at[0];
        rows_.in = at[1];
        kernel_(rows_);
      });
    }

   private:
    const Reduce& reduce_;
    const Tensor& x_;
    Loops loops_;
    std::size_t inner_ = 0;
    Kernel kernel_ = nullptr;
    Rows rows_ = {};
  };

  const TypedKernels& kernels_;
  Reduction kind_;
};

/// The result is row-major, with the last axis kept.
Tensor reduce_last(const Tensor& x, Reduction kind) {
  Graph& graph = x.graph();
  const Dims shape = concatenated(part(x.shape, 0, x.rank() - 1), {1});
  if (const std::optional<Dims> lengths = x.buffer->symbolic && product(shape) == 1 ? known_dims(x) : std::nullopt;
      lengths && !lengths->empty()) {
    Dim total = (*lengths)[0];
    for (const Dim& next : part(*lengths, 1)) {
      total = kind == Reduction::sum       ? total + next
              : kind == Reduction::product ? total * next
              : kind == Reduction::min     ? min(total, next)
                                           : max(total, next);
    }
    return tensor_of(graph, {total}, shape, x.type());
  }
  const Tensor result = graph.allocate(x.type(), shape);
  if (is_floating(x.type()) && kind != Reduction::product) {
    return graph.add({std::make_shared<Reduce>(graph.kernels.of(x.type()), kind), {x}, {result}, x.rank() - 1});
  }
  const LineFunction in_order = with_native_type(x.type(), [&]<class T>(T) -> LineFunction {
    return line_by_line<2>([=](const Line* lines) {
      T total = identity<T>(kind);
      for (std::int64_t i = 0; i < lines[0].length; ++i) total = combine(kind, total, lines[0].at<T>(i));
      lines[1].at<T>(0) = total;
    });
  });
  return for_each_line(name_of(kind), in_order, {x}, {result});
}

}  // namespace

Tensor reduce(const Tensor& x, const Axes& axes, Reduction kind) {
  Axes reduced = axes;
  std::erase_if(reduced, [&](std::size_t axis) { return x.shape[axis] == 1; });
  if (reduced.empty()) return x;
  Axes order = memory_order({x});
  std::ranges::stable_partition(order, [&](std::size_t axis) { return !std::ranges::binary_search(reduced, axis); });
  const std::size_t kept = order.size() - reduced.size();
  // An extreme is taken as the values lie. A sum's order must not depend on that.
  const bool is_extreme = kind == Reduction::min || kind == Reduction::max;
  if (!is_extreme) std::ranges::copy(reduced, &order[kept]);
  const Tensor moved = transpose(x, order);
  const Dims flat = concatenated(part(moved.shape, 0, kept), {product(part(moved.shape, kept))});
  if (is_extreme && !view_as(moved, flat)) {
    // An extreme can be taken one axis at a time, which needs no copy.
    return reduce(reduce(x, {reduced[0]}, kind), Axes(reduced.begin() + 1, reduced.end()), kind);
  }
  const Tensor result = reduce_last(reshape(moved, flat), kind);
  return transpose(reshape(result, concatenated(part(moved.shape, 0, kept), Dims(reduced.size(), 1))), inverse(order));
}

Tensor mean(const Tensor& x, const Axes& axes) {
  Dim count = 1;
  for (const std::size_t axis : axes) count = count * x.shape[axis];
  if (count == 1) return x;
  Tensor result = reduce(x, axes, Reduction::sum) / cast(tensor_of(x.graph(), max(count, 1)), x.type());
  if (axes == Axes{x.rank() - 1}) set_origin({.kind = Origin::Kind::mean_of_rows, .result = result, .args = {x}});
  return result;
}

}  // namespace inloop::native
