// TensorFlow's graphs as their files give them. The field numbers are those of its .proto files.
#include "formats/tensorflow/protos.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "formats/limits.hpp"
#include "formats/numbers.hpp"
#include "onnx/wire.hpp"

namespace inloop::formats::tensorflow {
namespace {

using onnx::Field;
using onnx::Fields;

/// An AttrValue and its ListValue number their fields alike.
void read_values(std::string_view message, AttrValue& value, bool is_list) {
  enum : std::uint8_t { list = 1, string, integer, real, flag, type, shape, tensor, function = 10 };
  for (const Field& field : Fields(message)) {
    if (field.number == list && !is_list) read_values(field.bytes(), value, true);
    if (field.number == string) value.strings.push_back(field.bytes());
    if (field.number == integer || field.number == flag) field.append_to(value.integers);
    if (field.number == real) field.append_to(value.reals);
    if (field.number == type) field.append_to(value.types);
    if (field.number == shape || field.number == tensor) value.message = field.bytes();
    if (field.number == function) value.strings.push_back(part_of(field.bytes(), 1));
  }
}

class Reader {
 public:
  void add_node(GraphDef& graph, NodeDef node) {
    if (++nodes_ > limits::graph_nodes) fail("the file has more than the limit of ", limits::graph_nodes, " nodes");
    const NodeDef& added = graph.nodes.emplace_back(std::move(node));
    if (!graph.by_name.emplace(added.name, &added).second) {
      fail("the file is corrupt: two nodes are named ", quote(added.name));
    }
  }

  void read_function(std::string_view message, Program& program) {
    enum : std::uint8_t { signature = 1, node = 3, result = 4 };
    enum : std::uint8_t { name = 1, argument, output };
    const std::string_view head = part_of(message, signature);
    const auto [place, is_new] = program.functions.try_emplace(part_of(head, name));
    if (!is_new) return;
    GraphDef& body = place->second;
    std::map<std::string_view, std::string_view> results;
    for (const Field& field : Fields(message)) {
      if (field.number == node) add_node(body, read_node(field.bytes()));
      if (field.number == result) results[part_of(field.bytes(), 1)] = part_of(field.bytes(), 2);
    }
    for (const Field& field : Fields(head)) {
      if (field.number != argument) continue;
      // An argument may have the name of a node, and is then told from it by having no port.
      body.arguments.push_back(&body.nodes.emplace_back(NodeDef{.name = part_of(field.bytes(), name), .op = "_Arg"}));
      body.argument_names.emplace(body.arguments.back()->name, body.arguments.back());
    }
    link(body);
    for (const Field& field : Fields(head)) {
      if (field.number == output) body.results.push_back(body.find(results[part_of(field.bytes(), name)]));
    }
  }

  static void link(GraphDef& graph) {
    for (NodeDef& node : graph.nodes) {
      for (const std::string_view source : node.sources) node.inputs.push_back(graph.find(source));
    }
  }

 private:
  std::size_t nodes_ = 0;
};

/// Where the outputs of this name start, among those of the operators that have several kinds.
std::int64_t first_port(std::string_view output) {
  const bool is_later = output == "indices" || output == "flow" || output == "output_true" || output == "value_index" ||
                        output.starts_with("batch_") || output.starts_with("reserve_space");
  return is_later ? 1 : 0;
}

}  // namespace

Edge GraphDef::find(std::string_view source) const {
  if (const auto argument = argument_names.find(source); argument != argument_names.end()) return {argument->second, 0};
  const bool is_order = source.starts_with('^');
  const std::vector<std::string> parts = split(source.substr(is_order ? 1 : 0), ':');
  const auto& names = by_name.contains(parts[0]) ? by_name : argument_names;
  if (!names.contains(parts[0]) || parts.size() > 3) fail("the graph has no node ", quote(source));
  if (is_order || parts.size() == 1) return {names.at(parts[0]), is_order ? -1 : 0};
  return {names.at(parts[0]),
          parse_number<std::uint16_t>(parts.back(), "a port") + (parts.size() == 3 ? first_port(parts[1]) : 0)};
}

NodeDef read_node(std::string_view message) {
  enum : std::uint8_t { name = 1, op, input, attribute = 5 };
  NodeDef node;
  for (const Field& field : Fields(message)) {
    if (field.number == name) node.name = field.bytes();
    if (field.number == op) node.op = field.bytes();
    if (field.number == input) node.sources.push_back(field.bytes());
    if (field.number != attribute) continue;
    const std::string_view key = part_of(field.bytes(), 1);
    // Those are notes for TensorFlow's own runtime.
    if (!key.starts_with('_')) read_values(part_of(field.bytes(), 2), node.attributes[key] = {}, false);
  }
  return node;
}

void read_program(std::string_view graph_def, Program& program) {
  enum : std::uint8_t { node = 1, library, versions = 4 };
  Reader reader;
  for (const Field& field : Fields(graph_def)) {
    if (field.number == node) reader.add_node(program.main, read_node(field.bytes()));
    if (field.number != library && field.number != versions) continue;
    for (const Field& part : Fields(field.bytes())) {
      if (part.number == 1 && field.number == library) reader.read_function(part.bytes(), program);
      if (part.number == 1 && field.number == versions) program.producer = part.integer();
    }
  }
  Reader::link(program.main);
}

ElementType element_type(std::int64_t data_type) {
  using enum ElementType;
  constexpr std::int64_t reference = 100;
  static const std::map<std::int64_t, ElementType> types = {{1, float32}, {2, float64}, {3, int32},    {4, uint8},
                                                            {6, int8},    {9, int64},   {10, boolean}, {19, float16}};
  const auto found = types.find(data_type % reference);
  if (found != types.end()) return found->second;
  if (data_type >= 11 && data_type <= 16 && data_type != 14) fail("quantised tensors are not supported");
  fail(data_type == 7 ? "tensors of strings are" : text("TensorFlow's data type ", data_type, " is"), " not supported");
}

std::optional<Dims> read_shape(std::string_view message) {
  enum : std::uint8_t { axis = 2, unknown_rank };
  Dims shape;
  for (const Field& field : Fields(message)) {
    if (field.number == unknown_rank && field.integer() != 0) return std::nullopt;
    if (field.number != axis) continue;
    shape.push_back(0);
    for (const Field& part : Fields(field.bytes())) {
      if (part.number == 1) shape.back() = std::max(part.integer(), graph::unknown);
    }
  }
  return shape;
}

graph::Tensor read_tensor(graph::Emitter& graph, std::string_view message) {
  enum : std::uint8_t {
    data_type = 1,
    shape_field,
    content = 4,
    floats,
    doubles,
    ints,
    longs = 10,
    bools,
    halves = 13
  };
  std::int64_t code = 0;
  std::string bytes;
  Dims integers;
  for (const Field& field : Fields(message)) {
    if (field.number == data_type) code = field.integer();
    if (field.number == floats || field.number == doubles) bytes += field.fixed(field.number == floats ? 4 : 8);
    if (field.number == ints || field.number == longs || field.number == bools || field.number == halves) {
      field.append_to(integers);
    }
  }
  const ElementType type = element_type(code);
  const Dims shape = read_shape(part_of(message, shape_field)).value_or(Dims{graph::unknown});
  if (const std::string_view whole = part_of(message, content); !whole.empty()) {
    return graph.constant(type, shape, std::string(whole));
  }
  const std::size_t width = element_size(type);
  for (const std::int64_t& value : integers) bytes.append(reinterpret_cast<const char*>(&value), width);
  // The last value stands for all that follow it, and none for zeros.
  const std::int64_t count = graph::count_of(shape);
  if (bytes.empty()) bytes.resize(width);
  if (bytes.size() == width && count > limits::known_integers) {
    return graph.emit("Expand", {graph.constant(type, {}, bytes), graph.integers(shape)}, type, shape);
  }
  if (count < 0 || count * width > limits::bytes || bytes.size() < width) {
    fail("a constant cannot have the shape ", graph::to_text(shape));
  }
  const std::string last = bytes.substr(bytes.size() - width);
  while (bytes.size() < count * width) bytes += last;
  bytes.resize(count * width);
  return graph.constant(type, shape, std::move(bytes));
}

std::vector<std::string> read_strings(std::string_view message) {
  constexpr std::uint32_t strings = 8;
  std::vector<std::string> values;
  for (const Field& field : Fields(message)) {
    if (field.number == strings) values.emplace_back(field.bytes());
  }
  return values;
}

}  // namespace inloop::formats::tensorflow
