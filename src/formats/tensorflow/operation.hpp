// One use of a TensorFlow operator on tensors, and the table of those operators. Graphs, SavedModels and TFLite share
// it.
#pragma once

#include <functional>
#include <set>

#include "formats/graph/arithmetic.hpp"
#include "formats/graph/shapes.hpp"
#include "formats/tensorflow/protos.hpp"

namespace inloop::formats::tensorflow {

using graph::Attributes;
using graph::Tensor;
using graph::Tensors;

/// An attribute that its operator never asks for is an error, so nothing is silently ignored.
class Operation {
 public:
  Operation(graph::Emitter& emitter, std::string_view name, const AttrValues& attributes, Tensors given)
      : graph(emitter), op(name), inputs(std::move(given)), attributes_(attributes) {}

  /// Throws if it is absent.
  const Tensor& operator[](std::size_t input) const;

  // Without a default, the attribute is required.
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {});
  bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise ? 1 : 0) != 0; }
  float real(std::string_view name, float otherwise);
  std::string_view string(std::string_view name, std::optional<std::string_view> otherwise = {});
  ElementType type(std::string_view name, std::optional<ElementType> otherwise = {});
  /// Empty if it is absent.
  const AttrValue& attribute(std::string_view name);

  /// Throws if there is no such operator, or it has left an attribute unread.
  Tensors run();

  graph::Emitter& graph;
  std::string_view op;
  Tensors inputs;

 private:
  const AttrValues& attributes_;
  std::set<std::string_view> read_;
};

bool has_operator(std::string_view name);

struct Results {
  Results(Tensor one) : tensors{std::move(one)} {}     // NOLINT(google-explicit-constructor)
  Results(Tensors many) : tensors(std::move(many)) {}  // NOLINT(google-explicit-constructor)
  Tensors tensors;
};

/// Define one at namespace scope to add operators. Each entry has one name, or several between spaces.
struct Operators {
  Operators(std::initializer_list<std::pair<std::string_view, Results (*)(Operation&)>> operators) noexcept;
};

}  // namespace inloop::formats::tensorflow
