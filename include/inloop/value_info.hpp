// What a model says of its inputs and outputs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor.hpp"

namespace inloop {

/// One axis: fixed, or dynamic and perhaps named.
struct Dimension {
  std::int64_t length = -1;  ///< Negative if dynamic.
  std::string name;          ///< Axes of one name have one length within a call.

  bool is_fixed() const { return length >= 0; }
};

enum class ValueKind : std::uint8_t { tensor, sparse_tensor, sequence, map };

/// An input or an output. For a sequence, `type` and `shape` are those of its tensors.
struct ValueInfo {
  std::string name;
  ValueKind kind = ValueKind::tensor;
  bool optional = false;
  ElementType type = ElementType::undefined;
  bool has_shape = true;  ///< False if even the rank is unknown.
  std::vector<Dimension> shape;
  /// The name of each column of the last axis, if the file gives them: an input's variables, or an output's classes.
  /// A ZipMap output is given as such a tensor, float32[N, classes].
  std::vector<std::string> labels;
};

/// "float32[batch, 23, n]"
INLOOP_API std::string to_string(const ValueInfo& info);

}  // namespace inloop
