// A context's ports as ONNX Runtime's values, and back.
#pragma once

#include <string>
#include <vector>

#include "core/engine.hpp"
#include "core/storage.hpp"
#include "ort/library.hpp"

namespace inloop::ort {

/// The CPU's memory.
const OrtMemoryInfo* host_memory();

/// A value over the tensor's own memory; strings are copied.
Ort::Value to_value(const AnyTensor& tensor);
/// The value of an input of any kind.
Ort::Value to_value(const Port& port, ValueKind kind);

/// Owns what an output port points at.
class Result {
 public:
  /// Points `port` at room for a tensor of numbers.
  void allocate(Port& port, ElementType type, const Shape& shape);
  /// Points `port` at a copy of a tensor of numbers.
  void copy(Port& port, const AnyTensor& tensor);
  /// Points `port` at a value of any kind that ONNX Runtime has made. Unless `may_share`, numbers are copied out of it.
  void adopt(Port& port, Ort::Value value, bool may_share);

  /// Forgets ONNX Runtime's objects without calling it.
  void abandon();

 private:
  AnyTensor read_tensor(Ort::Value value);
  void read_sparse(Port& port, const Ort::Value& value);

  Storage storage_;
  std::vector<Ort::Value> values_;
  std::vector<std::vector<std::string>> strings_;
};

}  // namespace inloop::ort
