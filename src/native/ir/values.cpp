// The contents of tensors that are known at load, or that follow from shapes.
#include "native/ir/values.hpp"

#include <algorithm>
#include <limits>

#include "core/element.hpp"
#include "native/ir/views.hpp"
#include "native/kernels/kernels.hpp"
#include "native/limits.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

template <class To>
To element_at(const Buffer& buffer, std::int64_t position) {
  return with_native_type(buffer.type, [&]<class T>(T) {
    return cast_element<To>(reinterpret_cast<const T*>(buffer.constant.data())[position]);
  });
}

/// Writes Dims to a tensor, or reads roots from one.
class Transfer final : public Primitive {
 public:
  std::string describe() const override { return "lengths"; }
  bool only_moves() const override { return true; }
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
      for (std::size_t i = 0; i < step_.defines.size(); ++i) {
        const Dim& root = step_.defines[i];
        if (std::exchange(frame_->registers[root.reg], data_[i]) != data_[i]) frame_->changed |= root.roots();
      }
    }

   private:
    const Step& step_;
    Frame* frame_ = nullptr;
    std::int64_t* data_ = nullptr;
  };
};

}  // namespace

std::vector<std::int64_t> element_offsets(const Tensor& x) {
  if (x.size() == 0) return {};
  std::vector<std::int64_t> offsets = {x.offset.factor};
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const std::size_t inner = offsets.size();
    for (std::int64_t i = 1; i < x.shape[axis].factor; ++i) {
      for (std::size_t j = 0; j < inner; ++j) offsets.push_back(offsets[j] + i * x.strides[axis].factor);
    }
  }
  return offsets;
}

std::vector<double> constant_values(const Tensor& x) {
  if (!x.is_constant()) fail("a tensor of ", x, " must be a constant");
  std::vector<double> values;
  for (const std::int64_t offset : element_offsets(x)) values.push_back(element_at<double>(*x.buffer, offset));
  return values;
}

std::optional<double> uniform_value(const Tensor& x) {
  if (!x.buffer->constant.data() || !x.offset.known() || x.size() == 0 || x.buffer->size == 0) return std::nullopt;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] != 1 && x.strides[axis] != 0) return std::nullopt;
  }
  return element_at<double>(*x.buffer, x.offset.factor);
}

std::optional<Tensor> constant_row(const Tensor& x) {
  Tensor row = {x.buffer, {x.shape.back()}, {x.strides.back()}, x.offset};
  if (!row.is_constant() || x.buffer->size == 0) return std::nullopt;
  for (std::size_t axis = 0; axis + 1 < x.rank(); ++axis) {
    if (x.shape[axis] != 1 && x.strides[axis] != 0) return std::nullopt;
  }
  return row;
}

std::optional<Dims> known_dims(const Tensor& x) {
  const Buffer& buffer = *x.buffer;
  if (is_floating(x.type()) || !(buffer.symbolic || buffer.constant.data()) || !x.has_known_layout() ||
      x.size().factor > limits::shape_values) {
    return std::nullopt;
  }
  Dims values;
  for (const std::int64_t offset : element_offsets(x)) {
    values.push_back(buffer.symbolic ? (*buffer.symbolic)[offset] : element_at<std::int64_t>(buffer, offset));
  }
  return values;
}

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
