// Writing an ONNX file whose input is `features` and whose output is `score`.
#include "formats/graph_writer.hpp"

#include "core/text.hpp"
#include "formats/formats.hpp"
#include "formats/limits.hpp"
#include "onnx/labels.hpp"
#include "onnx/wire_writer.hpp"

namespace inloop::formats {
namespace {

using onnx::put_field;
using onnx::put_integer;
using onnx::put_varint;

constexpr std::string_view ml_domain = "ai.onnx.ml";
constexpr int ir_version = 8, opset = 17, ml_opset = 3;

// Field numbers and attribute types, as in onnx.proto.
constexpr std::uint32_t model_ir_version = 1, model_producer = 2, model_graph = 7, model_opset = 8, model_metadata = 14;
constexpr std::uint32_t graph_node = 1, graph_name = 2, graph_initializer = 5, graph_input = 11, graph_output = 12;
constexpr std::uint32_t node_input = 1, node_output = 2, node_type = 4, node_attribute = 5, node_domain = 7;
constexpr std::uint32_t attribute_name = 1, attribute_int = 3, attribute_floats = 7, attribute_ints = 8;
constexpr std::uint32_t attribute_strings = 9, attribute_type = 20;
constexpr int type_int = 2, type_floats = 6, type_ints = 7, type_strings = 8;
constexpr std::uint32_t tensor_dims = 1, tensor_type = 2, tensor_name = 8, tensor_data = 9;

std::string field(std::uint32_t number, std::string_view payload) {
  std::string out;
  put_field(out, number, payload);
  return out;
}

std::string integer_field(std::uint32_t number, std::int64_t value) {
  std::string out;
  put_integer(out, number, value);
  return out;
}

/// What stands before a field's payload, which is so spared a copy.
std::string head_of(std::uint32_t number, std::size_t size) {
  std::string out;
  put_varint(out, number << 3U | static_cast<std::uint32_t>(onnx::Field::Wire::bytes));
  put_varint(out, size);
  return out;
}

/// The ValueInfoProto of a float32[batch, columns].
std::string table_info(std::string_view name, std::size_t columns) {
  const std::string shape =
      field(1, field(2, "batch")) + field(1, integer_field(1, static_cast<std::int64_t>(columns)));
  const std::string tensor = integer_field(1, static_cast<int>(ElementType::float32)) + field(2, shape);
  return field(1, name) + field(2, field(1, tensor));
}

}  // namespace

Attributes& Attributes::add(std::string_view name, int type, std::string_view head, std::string_view payload) {
  const std::string start = field(attribute_name, name) + integer_field(attribute_type, type);
  bytes_.append(head_of(node_attribute, start.size() + head.size() + payload.size()));
  bytes_.append(start).append(head).append(payload);
  return *this;
}

Attributes& Attributes::integer(std::string_view name, std::int64_t value) {
  return add(name, type_int, integer_field(attribute_int, value));
}

Attributes& Attributes::integers(std::string_view name, std::string_view varints) {
  return add(name, type_ints, head_of(attribute_ints, varints.size()), varints);
}

Attributes& Attributes::reals(std::string_view name, std::span<const float> values) {
  return add(name, type_floats, head_of(attribute_floats, values.size_bytes()),
             {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

Attributes& Attributes::strings(std::string_view name, std::string_view fields) {
  return add(name, type_strings, fields);
}

std::string Attributes::string_field(std::string_view value) { return field(attribute_strings, value); }

std::vector<std::string> numbered_classes(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(text(names.size()));
  return names;
}

void check_variable_count(std::size_t count) {
  if (count == 0 || count > limits::columns) {
    fail("the model has ", count, " variables; there must be from 1 to ", limits::columns);
  }
}

void GraphWriter::add_node(std::string_view type, std::initializer_list<Value> inputs,
                           const std::vector<Value>& outputs, const Attributes& attributes) {
  std::string node;
  for (const Value& input : inputs) put_field(node, node_input, input);
  for (const Value& output : outputs) put_field(node, node_output, output);
  if (type.starts_with(ml_domain)) {
    put_field(node, node_domain, ml_domain);
    type.remove_prefix(ml_domain.size() + 1);
  }
  put_field(node, node_type, type);
  graph_.append(head_of(graph_node, node.size() + attributes.bytes().size())).append(node).append(attributes.bytes());
}

std::vector<Value> GraphWriter::op(std::string_view type, std::initializer_list<Value> inputs,
                                   const Attributes& attributes, std::size_t outputs) {
  std::vector<Value> results;
  while (results.size() < outputs) results.push_back(text("value", values_++));
  add_node(type, inputs, results, attributes);
  return results;
}

Value GraphWriter::cast(const Value& x, ElementType type) {
  return op("Cast", {x}, Attributes().integer("to", static_cast<int>(type)));
}

std::vector<Value> GraphWriter::sort_rows(const Value& x, std::size_t length) {
  return op("TopK", {x, list(std::vector{static_cast<std::int64_t>(length)})}, Attributes().integer("largest", 0), 2);
}

Value GraphWriter::constant(ElementType type, std::string_view bytes, std::initializer_list<std::size_t> shape) {
  Value name = text("constant", values_++);
  std::string tensor;
  for (const std::size_t length : shape) put_integer(tensor, tensor_dims, static_cast<std::int64_t>(length));
  put_integer(tensor, tensor_type, static_cast<int>(type));
  put_field(tensor, tensor_name, name);
  put_field(tensor, tensor_data, bytes);
  put_field(graph_, graph_initializer, tensor);
  return name;
}

std::string GraphWriter::finish(const Value& score, const Description& description) {
  check_variable_count(description.features);
  const Value output = "score";
  add_node("Identity", {score}, {output}, {});
  put_field(graph_, graph_name, description.format);
  put_field(graph_, graph_input, table_info(features(), description.features));
  put_field(graph_, graph_output, table_info(output, description.scores));

  std::string model = integer_field(model_ir_version, ir_version) + field(model_producer, "inloop");
  put_field(model, model_opset, field(1, "") + integer_field(2, opset));
  put_field(model, model_opset, field(1, ml_domain) + integer_field(2, ml_opset));
  const auto note = [&](std::string_view key, std::string_view value) {
    put_field(model, model_metadata, field(1, key) + field(2, value));
  };
  note(format_key, description.format);
  note("inloop.summary", description.summary);
  if (!description.variables.empty()) note(onnx::labels_key(features()), onnx::write_labels(description.variables));
  if (!description.classes.empty()) note(onnx::labels_key(output), onnx::write_labels(description.classes));
  for (const auto& [key, value] : description.notes) {
    if (!value.empty()) note(key, value);
  }
  put_field(model, model_graph, graph_);
  return model;
}

}  // namespace inloop::formats
