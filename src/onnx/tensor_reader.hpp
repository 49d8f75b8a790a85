// The constants of a model.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// Reads the constants of one model, in any of the ways that ONNX stores them.
class TensorReader {
 public:
  /// Gives the contents of the external weight file at a location.
  using Weights = std::function<std::string_view(const std::string& location)>;

  explicit TensorReader(Weights weights) : weights_(std::move(weights)) {}

  /// From a TensorProto.
  Tensor dense(std::string_view message) const;
  /// From a SparseTensorProto.
  Tensor sparse(std::string_view message);

 private:
  static Shape checked_shape(const std::vector<std::int64_t>& lengths, const std::string& name);

  Weights weights_;
  std::size_t densified_bytes_ = 0;
};

/// Makes these the elements of a tensor that does not lie in the file as it is.
void own(Tensor& tensor, std::string bytes);

/// The type that ONNX gives this number, listed in ElementType or not.
ElementType element_type(std::int64_t number);

}  // namespace inloop::onnx
