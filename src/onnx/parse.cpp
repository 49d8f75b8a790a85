// From a ModelProto's bytes to a Model.
#include "onnx/parse.hpp"

#include <new>
#include <utility>

#include "core/text.hpp"
#include "onnx/files.hpp"
#include "onnx/foreign.hpp"
#include "onnx/limits.hpp"
#include "onnx/order.hpp"
#include "onnx/source.hpp"
#include "onnx/tensor_reader.hpp"
#include "onnx/trees.hpp"
#include "onnx/value_reader.hpp"
#include "onnx/wire.hpp"

namespace inloop::onnx {
namespace {

// Field numbers, as in onnx.proto.
namespace model_proto {
enum : std::uint8_t { ir_version = 1, graph = 7, opset_import = 8, metadata_props = 14, functions = 25 };
}
namespace opset_proto {
enum : std::uint8_t { domain = 1, version = 2 };
}
namespace entry_proto {
enum : std::uint8_t { key = 1, value = 2 };
}
namespace graph_proto {
enum : std::uint8_t { node = 1, initializer = 5, input = 11, output = 12, sparse_initializer = 15 };
}
namespace node_proto {
enum : std::uint8_t { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7, overload = 8 };
}
namespace function_proto {
enum : std::uint8_t { name = 1, input = 4, output = 5, node = 7, opset = 9, domain = 10, defaults = 11, overload = 13 };
}
namespace attribute_proto {
enum : std::uint8_t { name = 1, f, i, s, t, g, floats, ints, strings, tensors, graphs };
enum : std::uint8_t { type = 20, ref_attr_name = 21, sparse_tensor = 22, sparse_tensors = 23 };
// AttributeType numbers its first eight as Attribute::Kind does.
constexpr std::int64_t sparse_tensor_type = 11;
}  // namespace attribute_proto

std::string domain_of(const Field& field) { return std::string(field.bytes() == "ai.onnx" ? "" : field.bytes()); }

void read_opset(std::string_view message, Opsets& opsets) {
  std::string domain;
  std::int64_t version = 0;
  for (const Field& field : Fields(message)) {
    if (field.number == opset_proto::domain) domain = domain_of(field);
    if (field.number == opset_proto::version) version = field.integer();
  }
  opsets[domain] = version;
}

void read_entry(std::string_view message, std::map<std::string, std::string>& entries) {
  std::string_view key;
  std::string_view value;
  for (const Field& field : Fields(message)) {
    if (field.number == entry_proto::key) key = field.bytes();
    if (field.number == entry_proto::value) value = field.bytes();
  }
  entries[std::string(key)] = value;
}

Attribute::Kind attribute_kind(std::int64_t type) {
  using Kind = Attribute::Kind;
  if (type == attribute_proto::sparse_tensor_type) return Kind::tensor;
  return type >= 0 && type <= static_cast<std::int64_t>(Kind::strings) ? static_cast<Kind>(type) : Kind::other;
}

/// Leaves only what the attribute's kind promises. A writer may omit a single value that is zero or empty.
void settle(Attribute& attribute, float real, std::int64_t integer, std::string_view string) {
  using Kind = Attribute::Kind;
  const Kind kind = attribute.kind;
  if (kind != Kind::reals) attribute.reals.clear();
  if (kind != Kind::integers) attribute.integers.clear();
  if (kind != Kind::strings) attribute.strings.clear();
  if (kind != Kind::tensor) attribute.tensor.reset();
  if (kind != Kind::graph) attribute.graph.reset();
  if (!attribute.reference.empty()) return;
  if (kind == Kind::real) attribute.reals = {real};
  if (kind == Kind::integer) attribute.integers = {integer};
  if (kind == Kind::string) attribute.strings = {string};
  if ((kind == Kind::tensor && !attribute.tensor) || (kind == Kind::graph && !attribute.graph)) {
    fail("the file is corrupt: attribute ", quote(attribute.name), " has no value");
  }
}

class Parser {
 public:
  explicit Parser(TensorReader::Weights weights) : tensors_(std::move(weights)) {}

  Model read_model(std::string_view message) {
    refuse_foreign_file(message);
    if (message.size() > max_file_bytes) fail("the model is larger than the limit of 2 GiB");
    Model model;
    bool has_graph = false;
    for (const Field& field : Fields(message)) {
      if (field.number == model_proto::ir_version && field.wire != Field::Wire::varint) {
        fail("this is not an ONNX model; if it is a TensorFlow graph, convert it with tf2onnx");
      }
      if (field.number == model_proto::ir_version) model.ir_version = field.integer();
      if (field.number == model_proto::opset_import) read_opset(field.bytes(), model.opsets);
      if (field.number == model_proto::metadata_props) read_entry(field.bytes(), model.metadata);
      if (field.number == model_proto::functions) model.functions.push_back(read_function(field.bytes()));
      if (field.number == model_proto::graph) read_graph(field.bytes(), model.graph, 0);
      has_graph = has_graph || field.number == model_proto::graph;
    }
    if (!has_graph) fail("the file has no graph: it is cut short, or not an ONNX model");
    if (model.opsets.empty()) fail("the file names no opset: it is cut short, or older than ONNX 1.0");
    if (model.ir_version <= 0) fail("the file is corrupt: it has no IR version");
    sort_nodes(model);
    check_calls(model);
    return model;
  }

  Node read_node(std::string_view message) { return read_node(message, 0); }

 private:
  void read_graph(std::string_view message, Graph& graph, int depth) {
    if (depth > max_nesting) fail("subgraphs nest deeper than the limit of ", max_nesting);
    for (const Field& field : Fields(message)) {
      using namespace graph_proto;
      if (field.number == node) graph.nodes.push_back(read_node(field.bytes(), depth));
      if (field.number == initializer) graph.initializers.push_back(tensors_.dense(field.bytes()));
      if (field.number == sparse_initializer) graph.initializers.push_back(tensors_.sparse(field.bytes()));
      if (field.number == input || field.number == output) {
        ValueInfo info = read_value_info(field.bytes());
        if (info.name.empty()) fail("the file is corrupt: an input or output of a graph has no name");
        (field.number == input ? graph.inputs : graph.outputs).push_back(std::move(info));
      }
    }
  }

  Node read_node(std::string_view message, int depth) {
    if (++nodes_ > max_nodes) fail("the model has more than the limit of ", max_nodes, " nodes");
    Node node;
    for (const Field& field : Fields(message)) {
      using namespace node_proto;
      if (field.number == input) node.inputs.emplace_back(field.bytes());
      if (field.number == output) node.outputs.emplace_back(field.bytes());
      if (field.number == name) node.name = field.bytes();
      if (field.number == op_type) node.op_type = field.bytes();
      if (field.number == attribute) node.attributes.push_back(read_attribute(field.bytes(), depth));
      if (field.number == domain) node.domain = domain_of(field);
      if (field.number == overload) node.overload = field.bytes();
    }
    if (node.op_type.empty()) fail("the file is corrupt: node ", quote(node.name), " has no operator");
    check_trees(node);
    return node;
  }

  Attribute read_attribute(std::string_view message, int depth) {
    using namespace attribute_proto;
    Attribute attribute;
    float real = 0;
    std::int64_t integer = 0;
    std::string_view string;
    for (const Field& field : Fields(message)) {
      // A forest's lists come as one field per element, so this is the reader's hot loop.
      switch (field.number) {
          // clang-format off
        case floats: field.append_to(attribute.reals); break;
        case ints: field.append_to(attribute.integers); break;
        case strings: attribute.strings.push_back(field.bytes()); break;
        case name: attribute.name = field.bytes(); break;
        case type: attribute.kind = attribute_kind(field.integer()); break;
        case ref_attr_name: attribute.reference = field.bytes(); break;
        case f: real = field.real(); break;
        case i: integer = field.integer(); break;
        case s: string = field.bytes(); break;
        case t: attribute.tensor = std::make_shared<Tensor>(tensors_.dense(field.bytes())); break;
        case sparse_tensor: attribute.tensor = std::make_shared<Tensor>(tensors_.sparse(field.bytes())); break;
        case g: attribute.graph = read_subgraph(field.bytes(), depth); break;
        // Only custom operators take these. They are read for their checks and their external weights.
        case tensors: tensors_.dense(field.bytes()); break;
        case sparse_tensors: tensors_.sparse(field.bytes()); break;
        case graphs: read_subgraph(field.bytes(), depth); break;
        default: break;
          // clang-format on
      }
    }
    if (attribute.name.empty()) fail("the file is corrupt: an attribute has no name");
    settle(attribute, real, integer, string);
    return attribute;
  }

  std::shared_ptr<Graph> read_subgraph(std::string_view message, int depth) {
    auto graph = std::make_shared<Graph>();
    read_graph(message, *graph, depth + 1);
    return graph;
  }

  Function read_function(std::string_view message) {
    Function function{.bytes = message.size()};
    for (const Field& field : Fields(message)) {
      using namespace function_proto;
      if (field.number == name) function.name = field.bytes();
      if (field.number == input) function.inputs.emplace_back(field.bytes());
      if (field.number == output) function.outputs.emplace_back(field.bytes());
      if (field.number == node) function.nodes.push_back(read_node(field.bytes(), 0));
      if (field.number == opset) read_opset(field.bytes(), function.opsets);
      if (field.number == domain) function.domain = domain_of(field);
      if (field.number == defaults) function.defaults.push_back(read_attribute(field.bytes(), 0));
      if (field.number == overload) function.overload = field.bytes();
    }
    if (function.name.empty()) fail("the file is corrupt: a function has no name");
    return function;
  }

  TensorReader tensors_;
  std::size_t nodes_ = 0;
};

Model parse_with(std::string_view bytes, TensorReader::Weights weights) {
  try {
    return Parser(std::move(weights)).read_model(bytes);
  } catch (const std::bad_alloc&) {
    fail("not enough memory to read the model");
  }
}

TensorReader::Weights weights_of(const Source& source) {
  return [&](const std::string& location) -> std::string_view {
    const auto found = source.external.find(location);
    if (found == source.external.end()) fail("the external weight file ", quote(location), " is missing");
    return found->second;
  };
}

}  // namespace

Model parse(Source& source) {
  return parse_with(source.bytes, [&](const std::string& location) -> std::string_view {
    const auto found = source.external.find(location);
    if (found != source.external.end()) return found->second;
    return source.external.emplace(location, read_weights(source, location)).first->second;
  });
}

Model reparse(const Source& source) { return parse_with(source.bytes, weights_of(source)); }

Node reparse_node(const Source& source, std::string_view message) {
  return Parser(weights_of(source)).read_node(message);
}

}  // namespace inloop::onnx
