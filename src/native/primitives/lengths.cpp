// From tensors of integers to lengths, and back.
#include <algorithm>
#include <limits>
#include <utility>

#include "core/element.hpp"
#include "native/limits.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

/// Writes Dims to a tensor, or reads roots from one.
class Transfer final : public Primitive {
 public:
  std::string describe() const override { return "lengths"; }
  Action action() const override { return Action::move; }
  std::unique_ptr<Task> task(const Step& step) const override { return std::make_unique<Work>(step); }

 private:
  class Work final : public Task {
   public:
    explicit Work(const Step& step) : step_(step) {}

    Call bind(Frame& frame) override {
      frame_ = &frame;
      data_ = reinterpret_cast<std::int64_t*>(frame(step_.defines.empty() ? step_.outputs[0] : step_.inputs[0]));
      return call_run(this);
    }

    void run() {
      for (std::size_t i = 0; i < step_.dims.size(); ++i) data_[i] = (*frame_)(step_.dims[i]);
      for (std::size_t i = 0; i < step_.defines.size(); ++i) frame_->define(step_.defines[i], data_[i]);
    }

   private:
    const Step& step_;
    Frame* frame_ = nullptr;
    std::int64_t* data_ = nullptr;
  };
};

}  // namespace

Dims dims_of(const Tensor& x) {
  if (is_floating(x.type())) fail("expected integers, got ", x);
  if (std::optional<Dims> known = known_dims(x)) return std::move(*known);
  const std::int64_t count = x.size().value("the number of values that give a shape");
  if (count > limits::shape_values) fail(count, " values are too many to give a shape");
  Graph& graph = x.graph();
  Dims roots;
  using Limits = std::numeric_limits<std::int64_t>;
  const bool flag = x.type() == ElementType::boolean;
  while (std::ssize(roots) < count) {
    roots.push_back(
        graph.dims.root("", graph.stage + 1, flag ? 0 : Limits::min(), flag ? 1 : Limits::max(), flag ? 1 : 24));
  }
  if (count == 0) return roots;
  graph.add({.primitive = std::make_shared<Transfer>(),
             .inputs = {contiguous(cast(x, ElementType::int64))},
             .defines = roots});
  return roots;
}

Tensor tensor_of(Graph& graph, const Dims& values, const Dims& shape, ElementType type) {
  Tensor result;
  if (std::ranges::all_of(values, &Dim::known)) {
    std::vector<std::int64_t> numbers;
    for (const Dim& value : values) numbers.push_back(value.factor);
    return cast(graph.constant(ElementType::int64, shape, numbers.data()), type);
  }
  result = graph.add({.primitive = std::make_shared<Transfer>(),
                      .outputs = {graph.allocate(ElementType::int64, shape)},
                      .dims = values});
  result = cast(result, type);
  if (type == ElementType::int32) {
    using Limits = std::numeric_limits<std::int32_t>;
    for (const Dim& value : values) {
      graph.require(both(at_most(Limits::min(), value), at_most(value, Limits::max())), "{} does not fit in int32",
                    {{value}});
    }
  }
  if (!is_floating(type)) result.buffer->symbolic = values;
  return result;
}

}  // namespace inloop::native
