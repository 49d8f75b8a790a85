// From the bytes of a model through to calls on the native engine.
#include <algorithm>
#include <string_view>
#include <vector>

#include "inloop/model.hpp"
#include "target.hpp"

namespace {

using namespace inloop;

Shape shape_of(const ValueInfo& info, std::int64_t length) {
  Shape shape;
  for (const Dimension& axis : info.shape) shape.push_back(axis.is_fixed() ? axis.length : length);
  return shape;
}

/// Small values of both signs, so that indices are sometimes valid, and now and then an extreme one.
void fill(void* data, ElementType type, std::size_t count, std::size_t round) {
  for (std::size_t i = 0; i < count; ++i) {
    const int small = round == 0 ? 1 : static_cast<int>((i + round) % 4) - 1;
    const bool extreme = round == 3 && i % 2 == 0;
    if (type == ElementType::float32) static_cast<float*>(data)[i] = extreme ? __builtin_nanf("") : 0.75F * small;
    if (type == ElementType::float64) static_cast<double*>(data)[i] = extreme ? -1e300 : 0.75 * small;
    if (type == ElementType::int32) static_cast<std::int32_t*>(data)[i] = extreme ? INT32_MIN : small;
    if (type == ElementType::int64) static_cast<std::int64_t*>(data)[i] = extreme ? INT64_MIN : small;
    if (type == ElementType::boolean) static_cast<bool*>(data)[i] = small > 0;
  }
}

void call(const Model& model, Context& context, std::int64_t length, std::size_t round) {
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const ValueInfo& info = model.inputs()[i];
    const Shape shape = shape_of(info, length);
    fill(context.input(i, info.type, shape), info.type, shape.count(), round);
  }
  context.run();
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    std::vector<double> copy;
    context.copy_output(i, copy);
  }
}

/// run_rows compiles the model a second time, for batches.
void call_rows(const Model& model) {
  std::vector<TensorRef> tables;
  for (const ValueInfo& info : model.inputs()) {
    static std::int64_t one = 1;
    Shape shape = shape_of(info, 2);
    if (shape.empty()) return;
    shape[0] = 3;
    tables.push_back({.data = &one, .type = ElementType::int64, .strided = true, .shape = shape});
  }
  std::vector<TensorRef*> inputs;
  for (TensorRef& table : tables) inputs.push_back(&table);
  std::vector<double> result;
  detail::Output<std::vector<double>> output(result);
  TensorRef* const first = output.ref();
  first->name = model.outputs()[0].name;
  model.run_rows(TensorRefs(inputs.data(), inputs.size()), TensorRefs(&first, 1));
}

template <class Work>
bool accepted(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The narrowest kernels pad their rows differently, and forests take another layout there.
  const InstructionSet set = size % 4 == 0 ? InstructionSet::portable : InstructionSet::avx512;
  const Options options{.engine = Engine::native, .max_instruction_set = set, .max_workspace_bytes = 256 << 10};
  accepted([&] {
    const Model model = Model::from_bytes({reinterpret_cast<const char*>(data), size}, options);
    model.plan();
    Context context = model.context();
    std::size_t round = 0;
    bool ran = false;
    for (const std::int64_t length : {2, 5, 0, 3}) ran |= accepted([&] { call(model, context, length, round++); });
    files_that_ran += ran ? 1 : 0;
    if (ran && !model.outputs().empty()) call_rows(model);
  });
  return 0;
}
