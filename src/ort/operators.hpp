// The operators that this library adds to ONNX Runtime, for the nodes of corrections.hpp.
#pragma once

#include <functional>
#include <vector>

#include "ort/library.hpp"

namespace inloop::ort {

using Kernel = std::function<void(Ort::KernelContext&)>;

/// Its first input and its first output have one type, which may be any. The others are int64.
struct OwnOperator {
  const char* name;
  /// Reads a node's attributes.
  Kernel (*make_kernel)(const Ort::ConstKernelInfo&);
  bool has_more_inputs = false;
  std::size_t outputs = 1;
};

/// The headers' own way to a constant tensor's data calls a function that came with ONNX Runtime 1.23.
template <class T>
const T* data_of(const Ort::ConstValue& value) {
  void* data = nullptr;
  Ort::ThrowOnError(
      Ort::GetApi().GetTensorMutableData(const_cast<OrtValue*>(static_cast<const OrtValue*>(value)), &data));
  return static_cast<const T*>(data);
}

std::vector<OwnOperator> guard_operators();
std::vector<OwnOperator> score_operators();

/// All of them. Never destroyed.
OrtCustomOpDomain* own_operators();

}  // namespace inloop::ort
