// The operators that this library adds to ONNX Runtime, for the nodes of corrections.hpp.
#include "ort/operators.hpp"

#include <deque>

#include "ort/replacement.hpp"

namespace inloop::ort {
namespace {

// The names of the methods are ONNX Runtime's.
struct KernelAdapter {
  void Compute(OrtKernelContext* raw) const {
    Ort::KernelContext context(raw);
    kernel(context);
  }

  Kernel kernel;
};

struct OperatorAdapter : Ort::CustomOpBase<OperatorAdapter, KernelAdapter> {
  explicit OperatorAdapter(const OwnOperator& described) : op(described) { version = oldest_api; }

  static ONNXTensorElementDataType type_at(std::size_t index) {
    return index == 0 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  }
  void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* info) const {
    return new KernelAdapter{op.make_kernel(Ort::ConstKernelInfo(info))};
  }
  const char* GetName() const { return op.name; }
  std::size_t GetInputTypeCount() const { return op.has_more_inputs ? 2 : 1; }
  std::size_t GetOutputTypeCount() const { return op.outputs; }
  static ONNXTensorElementDataType GetInputType(std::size_t index) { return type_at(index); }
  static ONNXTensorElementDataType GetOutputType(std::size_t index) { return type_at(index); }
  static OrtCustomOpInputOutputCharacteristic GetInputCharacteristic(std::size_t index) {
    return index == 0 ? INPUT_OUTPUT_REQUIRED : INPUT_OUTPUT_VARIADIC;
  }

  OwnOperator op;
};

struct Domain {
  Domain() {
    for (const auto& list : {guard_operators(), score_operators()}) {
      for (const OwnOperator& op : list) handle.Add(&operators.emplace_back(op));
    }
  }

  std::deque<OperatorAdapter> operators;
  Ort::CustomOpDomain handle{own_domain};
};

}  // namespace

OrtCustomOpDomain* own_operators() {
  static const Domain* const domain = new Domain;
  return domain->handle;
}

}  // namespace inloop::ort
