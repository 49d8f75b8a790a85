// A context's ports as ONNX Runtime's values, and back.
#include "ort/values.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.hpp"

namespace inloop::ort {
namespace {

ONNXTensorElementDataType ort_type(ElementType type) { return static_cast<ONNXTensorElementDataType>(type); }

std::size_t byte_count(const AnyTensor& tensor) { return tensor.shape.count() * element_size(tensor.type); }

Ort::Value string_value(const AnyTensor& tensor) {
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor.shape.data(),
                                              tensor.shape.size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  const auto* strings = static_cast<const std::string*>(tensor.data);
  for (std::size_t i = 0, count = tensor.shape.count(); i < count; ++i) {
    // FillStringTensor would stop at a zero byte.
    std::ranges::copy(strings[i], value.GetResizedStringTensorElementBuffer(i, strings[i].size()));
  }
  return value;
}

Ort::Value sparse_value(const Shape& dense, const AnyTensor& indices, const AnyTensor& values) {
  if (values.type == ElementType::string) fail("a sparse input cannot hold strings");
  Ort::Value value = Ort::Value::CreateSparseTensor(host_memory(), values.data, {dense.data(), dense.size()},
                                                    {values.shape.data(), values.shape.size()}, ort_type(values.type));
  value.UseCooIndices(static_cast<std::int64_t*>(indices.data), indices.shape.count());
  return value;
}

Ort::Value container_value(const std::vector<AnyTensor>& parts, ONNXType type) {
  std::vector<Ort::Value> owned;
  std::vector<const OrtValue*> pointers;
  pointers.reserve(parts.size());
  for (const AnyTensor& part : parts) pointers.push_back(owned.emplace_back(to_value(part)));
  OrtValue* created = nullptr;
  Ort::ThrowOnError(Ort::GetApi().CreateValue(pointers.data(), pointers.size(), type, &created));
  return Ort::Value(created);
}

AnyTensor describe(const Ort::TensorTypeAndShapeInfo& info) {
  const std::vector<std::int64_t> lengths = info.GetShape();
  return {nullptr, static_cast<ElementType>(info.GetElementType()), Shape(lengths.begin(), lengths.end())};
}

}  // namespace

const OrtMemoryInfo* host_memory() {
  static const OrtMemoryInfo* const memory =
      Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault).release();
  return memory;
}

Ort::Value to_value(const AnyTensor& tensor) {
  if (tensor.type == ElementType::string) return string_value(tensor);
  return Ort::Value::CreateTensor(host_memory(), tensor.data, byte_count(tensor), tensor.shape.data(),
                                  tensor.shape.size(), ort_type(tensor.type));
}

Ort::Value to_value(const Port& port, ValueKind kind) {
  switch (kind) {
    case ValueKind::sparse_tensor:
      return sparse_value(port.tensor.shape, port.parts[0], port.parts[1]);
    case ValueKind::sequence:
      if (port.parts.empty()) fail("ONNX Runtime cannot be given an empty sequence");
      return container_value(port.parts, ONNX_TYPE_SEQUENCE);
    case ValueKind::map:
      return container_value(port.parts, ONNX_TYPE_MAP);
    case ValueKind::tensor:
      break;
  }
  return to_value(port.tensor);
}

void Result::allocate(Port& port, ElementType type, const Shape& shape) {
  port.tensor.type = type;
  port.tensor.shape = shape;
  storage_.reserve(byte_count(port.tensor));
  port.tensor.data = storage_.data();
}

void Result::copy(Port& port, const AnyTensor& tensor) {
  allocate(port, tensor.type, tensor.shape);
  std::memcpy(port.tensor.data, tensor.data, byte_count(tensor));
}

void Result::adopt(Port& port, Ort::Value value, bool may_share) {
  values_.clear();
  strings_.clear();
  port.parts.clear();
  port.absent = !value || !value.HasValue();
  if (port.absent) return;
  if (value.IsTensor()) {
    const AnyTensor tensor = read_tensor(std::move(value));
    if (may_share || tensor.type == ElementType::string) {
      port.tensor = tensor;
    } else {
      copy(port, tensor);
    }
  } else if (value.IsSparseTensor()) {
    read_sparse(port, value);
  } else {
    // A sequence's tensors, or a map's keys and values. Each is a copy.
    for (std::size_t i = 0, count = value.GetCount(); i < count; ++i) {
      Ort::Value part = value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions());
      if (!part.IsTensor()) fail("an output is a sequence of something other than tensors");
      port.parts.push_back(read_tensor(std::move(part)));
    }
  }
}

void Result::abandon() {
  for (Ort::Value& value : values_) value.release();
}

AnyTensor Result::read_tensor(Ort::Value value) {
  AnyTensor tensor = describe(value.GetTensorTypeAndShapeInfo());
  if (tensor.type == ElementType::string) {
    std::vector<std::string>& strings = strings_.emplace_back(tensor.shape.count());
    for (std::size_t i = 0; i < strings.size(); ++i) {
      strings[i].resize(value.GetStringTensorElementLength(i));
      value.GetStringTensorElement(strings[i].size(), i, strings[i].data());
    }
    tensor.data = strings.data();
  } else {
    tensor.data = values_.emplace_back(std::move(value)).GetTensorMutableRawData();
  }
  if (!tensor.data) {  // An empty tensor; callers hand the address to memcpy.
    storage_.reserve(0);
    tensor.data = storage_.data();
  }
  return tensor;
}

/// A sparse result is given dense.
void Result::read_sparse(Port& port, const Ort::Value& value) {
  const AnyTensor dense = describe(value.GetTensorTypeAndShapeInfo());
  if (value.GetSparseFormat() != ORT_SPARSE_COO || dense.type == ElementType::string) {
    fail("a sparse output must hold numbers, in coordinate format");
  }
  allocate(port, dense.type, dense.shape);
  std::memset(port.tensor.data, 0, byte_count(dense));
  const std::size_t count = value.GetSparseTensorValuesTypeAndShapeInfo().GetElementCount();
  if (count == 0) return;
  std::size_t index_count = 0;
  const auto* index = value.GetSparseTensorIndicesData<std::int64_t>(ORT_SPARSE_COO_INDICES, index_count);
  const auto* values = value.GetSparseTensorValues<std::byte>();
  const std::size_t size = element_size(dense.type);
  for (std::size_t i = 0; i < count; ++i) {
    // Indices are row-major positions, or the rows and columns of a matrix.
    const auto position =
        static_cast<std::size_t>(index_count == count ? index[i] : index[2 * i] * dense.shape[1] + index[2 * i + 1]);
    if (position >= dense.shape.count()) fail("an index of a sparse output is out of range");
    std::memcpy(storage_.data() + position * size, values + i * size, size);
  }
}

}  // namespace inloop::ort
