// A model as a list of primitive steps.
#include "native/ir/graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/element.hpp"
#include "native/kernels/kernels.hpp"
#include "native/limits.hpp"

namespace inloop::native {

void check_rank(const Dims& shape) {
  if (shape.size() > limits::rank) fail("a tensor has ", shape.size(), " axes, and the limit is ", limits::rank);
}

bool is_native(ElementType type) {
  using enum ElementType;
  return type == float32 || type == float64 || type == int32 || type == int64 || type == boolean || type == int8 ||
         type == uint8 || type == string || is_half(type);
}

bool Tensor::has_known_layout() const {
  return offset.known() && std::ranges::all_of(shape, &Dim::known) && std::ranges::all_of(strides, &Dim::known);
}

std::string to_string(const Tensor& tensor) { return text(tensor.type(), tensor.shape); }

Origin* origin_of(const Tensor& tensor, Origin::Kind kind) {
  Origin* origin = tensor.buffer->origin.get();
  return origin && origin->kind == kind && origin->result == tensor ? origin : nullptr;
}

void set_origin(Origin origin) {
  Buffer& buffer = *origin.result.buffer;
  buffer.origin = std::make_shared<Origin>(std::move(origin));
}

Graph::Graph(InstructionSet set)
    : instruction_set(set),
      kernels(kernels_for(set)),
      labels{"the model's inputs and outputs"},
      spare_bytes_(limits::folded_bytes),
      spare_work_(limits::folded_work),
      spare_packed_bytes_(limits::packed_bytes) {}

Tensor Graph::allocate(ElementType type, const Dims& shape, const Axes& order) {
  if (!is_native(type)) fail("the element type ", type, " is not supported");
  check_rank(shape);
  Tensor tensor = {.shape = shape, .strides = Dims(shape.size())};
  Dim size = 1;
  for (std::size_t i = shape.size(); i-- > 0;) {
    const std::size_t axis = order.empty() ? i : order[i];
    tensor.strides[axis] = size;
    size = size * shape[axis];
  }
  const std::size_t bytes = element_size(type == ElementType::string ? ElementType::int32 : type);
  tensor.buffer = &buffers.emplace_back(this, buffers.size(), type, static_cast<std::int64_t>(bytes), size);
  return tensor;
}

Tensor Graph::scratch(ElementType type, const Dim& size) {
  Tensor tensor = allocate(type, {size});
  tensor.buffer->scratch = true;
  return tensor;
}

Tensor Graph::constant(ElementType type, const Dims& shape, const void* bytes) {
  Tensor tensor = allocate(type, require_shape(shape));
  const auto size = static_cast<std::size_t>(tensor.buffer->size.factor * tensor.buffer->element_bytes);
  tensor.buffer->constant.reserve(size);
  std::byte* const data = tensor.buffer->constant.data();
  if (size != 0) std::memcpy(data, bytes, size);
  if (type == ElementType::boolean) {
    std::transform(data, data + size, data,
                   [](std::byte value) { return static_cast<std::byte>(value != std::byte{0}); });
  }
  spare_bytes_ += 4 * static_cast<double>(size);
  spare_work_ += 4 * static_cast<double>(size);
  spare_packed_bytes_ += 16 * static_cast<double>(size);
  if (held_as(type) == type) return tensor;
  const auto* const floats = reinterpret_cast<const float*>(data);
  const std::vector<double> doubles(floats, floats + tensor.buffer->size.factor);
  return constant(ElementType::float64, shape, doubles.data());
}

Tensor Graph::scalar(ElementType type, double value) {
  return with_native_type(held_as(type), [&]<class T>(T) {
    const T element = cast_element<T>(value);
    return constant(held_as(type), {}, &element);
  });
}

Tensor Graph::constant(const std::vector<std::string_view>& values) {
  std::vector<std::int32_t> positions(values.size());
  std::iota(positions.begin(), positions.end(), strings.size());
  strings.insert(strings.end(), values.begin(), values.end());
  return constant(ElementType::string, {std::ssize(values)}, positions.data());
}

Tensor Graph::sequence(Sequence contents) {
  sequences.emplace(buffers.size(), std::move(contents));
  return {&buffers.emplace_back(this, buffers.size(), ElementType::undefined)};
}

Tensor Graph::add(Step step) {
  Tensor result = step.outputs.empty() ? Tensor{} : step.outputs[0];
  if (fold(step)) return result;
  step.guard = guard;
  step.nodes = {node};
  if (!step.defines.empty()) ++stage;
  steps.push_back(std::move(step));
  return result;
}

bool Graph::fold(Step& step) {
  bool known = !step.publishes && step.defines.empty() && std::ranges::all_of(step.inputs, &Tensor::is_constant);
  if (known) for_each_dim(step, [&](const Dim& dim) { known = known && dim.known(); });
  if (!known) return false;
  double largest = 0;
  double bytes = 0;
  const Buffer* last = nullptr;
  for (const Tensor& input : step.inputs) largest = std::max(largest, input.size().hint());
  for (const Tensor& output : step.outputs) {
    if (!output.buffer->size.known()) return false;
    largest = std::max(largest, output.size().hint());
    if (std::exchange(last, output.buffer) != output.buffer) {
      bytes += output.buffer->size.hint() * static_cast<double>(output.buffer->element_bytes);
    }
  }
  const double work = largest * step.primitive->work_per_element(step);
  if (bytes > spare_bytes_ || work > spare_work_) return false;
  spare_bytes_ -= bytes;
  spare_work_ -= work;

  step.primitive->pack(step);
  for (const Tensor& output : step.outputs) {
    output.buffer->constant.reserve(
        static_cast<std::size_t>(output.buffer->size.factor * output.buffer->element_bytes));
  }
  std::int64_t one = 1;
  Frame frame = {.registers = &one};
  const std::unique_ptr<Task> task = step.primitive->task(step);
  try {
    if (const Call call = task->bind(frame); call.function) call.function(call.argument);
  } catch (const Error& error) {
    throw ShapeError(error.what());
  }
  for (const Tensor& output : step.outputs) {
    if (output.buffer->scratch) output.buffer->constant = {};
  }
  return true;
}

void Graph::require(const Dim& condition, const char* message, std::vector<Dims> shown) {
  if (condition == 1) return;
  Check check = {either(condition, negate(guard)), node, message, std::move(shown)};
  if (condition == 0) throw ShapeError(format(check, [](const Dim& dim) { return to_string(dim); }));
  if (check.holds != 1 && checked_.emplace(check.holds.reg, check.holds.factor).second) {
    checks.push_back(std::move(check));
  }
}

bool Graph::assume(const Dim& condition, const Dim& length) {
  if (condition.known()) return condition != 0;
  // A check that reads the length must not be made before this one.
  if (!may_assume || length.known() || condition.term->stage > length.term->stage) return false;
  const Dim holds = either(condition, negate(guard));
  if (holds != 1 && checked_.emplace(holds.reg, holds.factor).second) {
    checks.push_back({.holds = holds, .node = node, .is_assumption = true});
  }
  return true;
}

void Graph::count_packed(std::int64_t bytes) {
  spare_packed_bytes_ -= static_cast<double>(bytes);
  if (spare_packed_bytes_ < 0) {
    fail("the packed weights are past the limit of ", limits::packed_bytes >> 20U, " MiB beyond the model's own");
  }
}

Dims Graph::require_shape(Dims shape) {
  check_rank(shape);
  const Dims given = shape;
  Dim extent = 1;
  for (Dim& length : shape) {
    require(at_most(0, length), "the shape [{}] has a negative length", {given});
    // Lengths that were checked when they were made are left as they are.
    if (length.low() < 0) length = max(length, 0);
    extent = extent * max(length, 1);
  }
  require(at_most(extent, limits::elements), "the shape [{}] has too many elements", {given});
  return shape;
}

}  // namespace inloop::native
