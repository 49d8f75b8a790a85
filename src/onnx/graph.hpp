// An ONNX model as its file gives it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inloop/value_info.hpp"

namespace inloop::onnx {

/// A constant. A sparse one has been made dense.
struct Tensor {
  std::string name;
  /// May be a number that ElementType does not list (float8, int4, ...); `bytes` is then its raw data, if any.
  ElementType type = ElementType::undefined;
  Shape shape;
  /// Exactly shape.count() elements, row-major and perhaps unaligned; empty for strings. Points into the Source or
  /// into `decoded`.
  std::string_view bytes;
  std::shared_ptr<const std::string> decoded;
  std::vector<std::string> strings;
};

struct Graph;

/// Single values are held as lists of one.
struct Attribute {
  enum class Kind : std::uint8_t { other, real, integer, string, tensor, graph, reals, integers, strings };

  std::string name;
  Kind kind = Kind::other;
  std::vector<float> reals;
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> strings;  ///< Point into the Source.
  std::shared_ptr<const Tensor> tensor;
  std::shared_ptr<const Graph> graph;
  std::string reference;  ///< In a function's body: the caller's attribute that gives the value.
};

struct Node {
  std::string name;
  std::string op_type;
  std::string domain;  ///< Empty for "ai.onnx".
  std::string overload;
  std::vector<std::string> inputs;  ///< An empty name is an omitted input.
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
};

/// Null if the node has none of that name.
inline const Attribute* find_attribute(const Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &Attribute::name);
  return found == node.attributes.end() ? nullptr : &*found;
}

/// An empty one if the node has none of that name.
inline const Attribute& attribute_or_empty(const Node& node, std::string_view name) {
  static const Attribute absent;
  const Attribute* const found = find_attribute(node, name);
  return found ? *found : absent;
}

inline std::int64_t integer_attribute(const Node& node, std::string_view name, std::int64_t fallback) {
  const Attribute& given = attribute_or_empty(node, name);
  return given.integers.empty() ? fallback : given.integers[0];
}

struct Graph {
  /// Sorted: each comes after the nodes whose results it, or a subgraph of it, reads.
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<ValueInfo> inputs;  ///< Without those that have an initializer.
  std::vector<ValueInfo> outputs;
};

/// The version of each domain; "ai.onnx" is under the empty name.
using Opsets = std::map<std::string, std::int64_t>;

struct Function {
  std::string name;
  std::string domain;
  std::string overload;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> defaults;
  std::vector<Node> nodes;  ///< Sorted, as a graph's.
  Opsets opsets;
  std::size_t bytes = 0;  ///< In the file.
};

/// Points into the Source that it was parsed from.
struct Model {
  std::int64_t ir_version = 0;
  Opsets opsets;
  Graph graph;
  std::vector<Function> functions;
  std::map<std::string, std::string> metadata;
};

}  // namespace inloop::onnx
