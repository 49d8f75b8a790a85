// TensorFlow's graphs as their files give them. All points into those bytes.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/graph/emitter.hpp"
#include "onnx/wire.hpp"

namespace inloop::formats::tensorflow {

using graph::Dims;

/// Single values are held as lists of one, and a bool as an integer.
struct AttrValue {
  Dims integers;
  std::vector<float> reals;
  std::vector<std::string_view> strings;  ///< A function's name is one too.
  Dims types;                             ///< TensorFlow's own numbers.
  std::string_view message;               ///< A TensorProto or a TensorShapeProto.
};
using AttrValues = std::map<std::string_view, AttrValue>;

struct NodeDef;

struct Edge {
  const NodeDef* node;
  std::int64_t port;  ///< -1 if only the order is meant.
};

struct NodeDef {
  std::string_view name;
  std::string_view op;
  std::vector<std::string_view> sources;
  std::vector<Edge> inputs;  ///< Those, once the graph is linked.
  AttrValues attributes;
};

/// The main graph, or a function's body.
struct GraphDef {
  /// From "node", "node:1" or, in a function, "node:output:1". Throws if there is no such node.
  Edge find(std::string_view source) const;

  std::deque<NodeDef> nodes;
  std::unordered_map<std::string_view, const NodeDef*> by_name;
  std::vector<const NodeDef*> arguments;
  std::unordered_map<std::string_view, const NodeDef*> argument_names;
  std::vector<Edge> results;
};

struct Program {
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() = default;

  GraphDef main;
  std::map<std::string_view, GraphDef> functions;
  std::int64_t producer = 0;  ///< The version of the graph's format.
};

void read_program(std::string_view graph_def, Program& program);
NodeDef read_node(std::string_view node_def);

/// Throws for a type that no tensor here can have.
ElementType element_type(std::int64_t data_type);
/// Nothing if even the rank is unknown.
std::optional<Dims> read_shape(std::string_view tensor_shape);
graph::Tensor read_tensor(graph::Emitter& graph, std::string_view tensor);
std::vector<std::string> read_strings(std::string_view tensor);

using onnx::part_of;

}  // namespace inloop::formats::tensorflow
