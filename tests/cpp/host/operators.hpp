// Custom operators of the domain "test.inloop", on float32 vectors.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstddef>

namespace operators {

/// Returns the output, shaped and filled as the first input.
inline float* copy_first_input(Ort::KernelContext& context, std::size_t& count) {
  const Ort::ConstValue x = context.GetInput(0);
  count = x.GetTensorTypeAndShapeInfo().GetElementCount();
  auto* const y = context.GetOutput(0, x.GetTensorTypeAndShapeInfo().GetShape()).GetTensorMutableData<float>();
  std::copy_n(x.GetTensorData<float>(), count, y);
  return y;
}

/// Scale(x, optional factor): x times the factor, or times 2.
struct Scale {
  static constexpr const char* name = "Scale";
  static constexpr std::size_t inputs = 2;
  static constexpr auto last_input = INPUT_OUTPUT_OPTIONAL;

  explicit Scale(const OrtKernelInfo* /*info*/) {}
  static void Compute(OrtKernelContext* raw) {
    Ort::KernelContext context(raw);
    std::size_t count = 0;
    float* const y = copy_first_input(context, count);
    const float* const factor = context.GetInputCount() > 1 ? context.GetInput(1).GetTensorData<float>() : nullptr;
    for (std::size_t i = 0; i < count; ++i) y[i] *= factor ? factor[i] : 2;
  }
};

/// SumAll(x, ...): the sum of one input or more.
struct SumAll {
  static constexpr const char* name = "SumAll";
  static constexpr std::size_t inputs = 1;
  static constexpr auto last_input = INPUT_OUTPUT_VARIADIC;

  explicit SumAll(const OrtKernelInfo* /*info*/) {}
  static void Compute(OrtKernelContext* raw) {
    Ort::KernelContext context(raw);
    std::size_t count = 0;
    float* const y = copy_first_input(context, count);
    for (std::size_t input = 1; input < context.GetInputCount(); ++input) {
      for (std::size_t i = 0; i < count; ++i) y[i] += context.GetInput(input).GetTensorData<float>()[i];
    }
  }
};

/// Square(x), through the built-in Mul.
struct Square {
  static constexpr const char* name = "Square";
  static constexpr std::size_t inputs = 1;
  static constexpr auto last_input = INPUT_OUTPUT_REQUIRED;

  explicit Square(const OrtKernelInfo* raw) : info(Ort::ConstKernelInfo(raw).Copy()) {
    const char* constraint = "T";
    const ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    mul = Ort::Op::Create(info, "Mul", "", 14, &constraint, &type, 1, nullptr, 0, 2, 1);
  }
  void Compute(OrtKernelContext* raw) {
    const Ort::KernelContext context(raw);
    const Ort::ConstValue x = context.GetInput(0);
    const OrtValue* const factors[] = {x, x};
    OrtValue* y = context.GetOutput(0, x.GetTensorTypeAndShapeInfo().GetShape());
    mul.Invoke(raw, factors, 2, &y, 1);
  }

  Ort::KernelInfo info;
  Ort::Op mul{nullptr};
};

template <class Kernel>
struct Operator : Ort::CustomOpBase<Operator<Kernel>, Kernel> {
  void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* info) const { return new Kernel(info); }
  const char* GetName() const { return Kernel::name; }
  std::size_t GetInputTypeCount() const { return Kernel::inputs; }
  std::size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(std::size_t) const { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
  ONNXTensorElementDataType GetOutputType(std::size_t) const { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; }
  OrtCustomOpInputOutputCharacteristic GetInputCharacteristic(std::size_t index) const {
    return index + 1 == Kernel::inputs ? Kernel::last_input : INPUT_OUTPUT_REQUIRED;
  }
};

inline OrtCustomOpDomain* domain() {
  static const Operator<Scale> scale;
  static const Operator<SumAll> sum_all;
  static const Operator<Square> square;
  static OrtCustomOpDomain* const all = [] {
    Ort::CustomOpDomain created("test.inloop");
    created.Add(&scale);
    created.Add(&sum_all);
    created.Add(&square);
    return created.release();
  }();
  return all;
}

}  // namespace operators
