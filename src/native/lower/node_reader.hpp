// What an operator's source file needs: its node, the primitives, and a way into the table.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "native/primitives/primitives.hpp"
#include "onnx/graph.hpp"

namespace inloop::native {

/// One ONNX node. The model is refused if it has an input or an attribute that its operator never asks for, so nothing
/// is ever silently ignored.
class NodeReader {
 public:
  /// A node's attributes, under the names that it gives them.
  using Attributes = std::vector<std::pair<std::string_view, const onnx::Attribute*>>;

  /// Adds the steps of a subgraph for these inputs, and returns its outputs.
  using LowerBody = std::function<Tensors(const onnx::Graph&, const Tensors&)>;

  NodeReader(Graph& graph, const onnx::Node& node, std::int64_t opset, Tensors inputs, Attributes attributes,
             LowerBody lower_body);

  Graph& graph() const { return graph_; }
  /// The version of the operator's own domain.
  std::int64_t opset() const { return opset_; }

  /// A required input.
  const Tensor& operator[](std::size_t index);
  /// An input that may be omitted, which gives a Tensor that is false.
  Tensor optional(std::size_t index);
  /// A required input that may be a tensor or stand for a sequence.
  const Tensor& any(std::size_t index);
  const Sequence& sequence(std::size_t index);
  /// All the inputs; there is at least one.
  Tensors all();
  /// A required input of a floating type.
  const Tensor& floating(std::size_t index = 0);
  /// A required input with at least so many axes.
  const Tensor& with_axes(std::size_t index, std::size_t at_least);

  std::size_t input_count() const { return inputs_.size(); }
  std::size_t output_count() const { return node_.outputs.size(); }
  bool wants(std::size_t output) const { return output < output_count() && !node_.outputs[output].empty(); }

  /// Null if the node lacks it.
  const onnx::Attribute* attribute(std::string_view name, onnx::Attribute::Kind kind);
  /// Without a default, the attribute is required.
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {});
  bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise ? 1 : 0) != 0; }
  float real(std::string_view name, std::optional<float> otherwise = {});
  std::string_view string(std::string_view name, std::optional<std::string_view> otherwise = {});
  /// Empty if the node lacks it.
  std::vector<std::int64_t> integers(std::string_view name);
  std::vector<float> reals(std::string_view name);
  std::vector<std::string_view> strings(std::string_view name);
  /// False if the node lacks it.
  Tensor tensor(std::string_view name);
  /// Adds the steps of the attribute "body" for these inputs, and returns its outputs.
  Tensors run_body(const Tensors& inputs);
  /// The attribute "axis", resolved against a rank.
  std::size_t axis(std::size_t rank, std::optional<std::int64_t> otherwise = {}) {
    return resolve_axis(integer("axis", otherwise), rank);
  }
  /// A list that was an attribute before opset `since`, and has been an input from then on.
  std::optional<Dims> list(std::string_view name, std::size_t input, std::int64_t since);
  /// For attributes that cannot change the result.
  void ignore(std::initializer_list<std::string_view> names);

  /// Throws if the operator has left anything unread.
  void check_all_read() const;

 private:
  Graph& graph_;
  const onnx::Node& node_;
  std::int64_t opset_;
  Tensors inputs_;
  Attributes attributes_;
  LowerBody lower_body_;
  std::vector<bool> inputs_read_;
  std::vector<bool> attributes_read_;
};

/// A node's outputs, in order.
struct Results {
  Results(Tensor one) : tensors{std::move(one)} {}     // NOLINT(google-explicit-constructor)
  Results(Tensors many) : tensors(std::move(many)) {}  // NOLINT(google-explicit-constructor)
  Tensors tensors;
};

struct Operator {
  /// "Relu", or with its domain, "ai.onnx.ml.Scaler".
  std::string_view name;
  Results (*lower)(NodeReader&);
};

/// Define one at namespace scope to add operators to the engine.
struct Operators {
  Operators(std::initializer_list<Operator> operators) noexcept;
};

/// Null if there is none.
const Operator* find_operator(std::string_view name);

Tensor constant_of(Graph& graph, const onnx::Tensor& tensor);

}  // namespace inloop::native
