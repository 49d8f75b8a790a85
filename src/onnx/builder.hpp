// Writing ONNX: a whole model, a subgraph, or a few nodes that go into another file.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx/graph.hpp"

namespace inloop::onnx {

/// The name of a value in a graph. An empty one is an input or an output that is left out.
using Value = std::string;
using Values = std::vector<Value>;
using Metadata = std::vector<std::pair<std::string, std::string>>;

class Builder;

/// An attribute's integers or strings, encoded as they are added: a forest has millions.
class IntegerList {
 public:
  void push_back(std::int64_t value);

 private:
  friend class Attributes;
  std::string bytes_;
};

class StringList {
 public:
  void push_back(std::string_view value);

 private:
  friend class Attributes;
  std::string bytes_;
};

class Attributes {
 public:
  Attributes& integer(std::string_view name, std::int64_t value);
  Attributes& real(std::string_view name, float value);
  Attributes& string(std::string_view name, std::string_view value);
  Attributes& integers(std::string_view name, const std::vector<std::int64_t>& values);
  Attributes& reals(std::string_view name, const std::vector<float>& values);
  Attributes& strings(std::string_view name, const std::vector<std::string_view>& values);
  Attributes& list(std::string_view name, const IntegerList& values);
  Attributes& list(std::string_view name, const StringList& values);
  Attributes& graph(std::string_view name, const Builder& body);
  /// The value of an AttributeProto from a file, under this name.
  Attributes& copy(std::string_view name, std::string_view message);

 private:
  friend class Builder;
  Attributes& add(std::string_view name, Attribute::Kind kind, std::string_view head, std::string_view payload = {});

  std::string bytes_;
};

/// Nodes are added in an order in which they can run.
class Builder {
 public:
  /// The names that it makes up start with `prefix`.
  explicit Builder(std::string prefix = {}) : prefix_(std::move(prefix)) {}
  /// For a body of If, Loop or Scan, which sees this graph's values and repeats none of its names.
  Builder subgraph() const;

  Value new_name(std::string_view kind = "value");

  /// Adds a node, and returns its one output. `type` is "Add" or, with a domain, "ai.onnx.ml.Scaler".
  Value op(std::string_view type, const Values& inputs, const Attributes& attributes = {});
  Values op(std::string_view type, const Values& inputs, const Attributes& attributes, std::size_t outputs);
  void node(std::string_view type, const Values& inputs, const Values& outputs, const Attributes& attributes = {},
            std::string_view name = {});
  Value cast(const Value& x, ElementType type);

  /// `bytes` are the elements, row-major.
  Value constant(ElementType type, std::string_view bytes, const Shape& shape);
  void initializer(const Value& name, ElementType type, std::string_view bytes, const Shape& shape);
  template <class T>
  Value constant(const std::vector<T>& values, std::initializer_list<std::size_t> lengths) {
    Shape shape;
    for (const std::size_t length : lengths) shape.push_back(static_cast<std::int64_t>(length));
    return constant(element_type_of<T>, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)},
                    shape);
  }
  template <class T>
  Value list(const std::vector<T>& values) {
    return constant(values, {values.size()});
  }
  template <class T>
  Value scalar(T value) {
    return constant(element_type_of<T>, {reinterpret_cast<const char*>(&value), sizeof value}, {});
  }

  /// Both are dense tensors, and come in the order of these calls.
  Value input(const ValueInfo& info);
  void output(const Value& value, const ValueInfo& info);

  /// The file. Its opsets are old enough for ONNX Runtime 1.16.
  std::string model(std::string_view name, const Metadata& metadata) const;

  std::size_t node_count() const { return node_count_; }
  /// The nodes alone, each as this field of the graph or the function that takes them.
  std::string nodes_as(std::uint32_t field) const;

 private:
  friend class Attributes;
  /// What follows `body_` in the GraphProto.
  std::string signature(std::string_view name) const;

  std::string prefix_;
  std::shared_ptr<std::size_t> names_ = std::make_shared<std::size_t>(0);
  std::string body_;
  std::string inputs_;
  std::string outputs_;
  std::size_t node_count_ = 0;
};

/// The ValueInfoProto of a dense tensor.
std::string value_message(const ValueInfo& info);
/// An OperatorSetIdProto.
std::string opset_message(std::string_view domain, std::int64_t version);

}  // namespace inloop::onnx
