// Writing ONNX: a whole model, a subgraph, or a few nodes that go into another file.
#include "onnx/builder.hpp"

#include "core/text.hpp"
#include "onnx/wire_writer.hpp"

namespace inloop::onnx {
namespace {

using Kind = Attribute::Kind;

constexpr int ir_version = 8, opset = 17, ml_opset = 3;

// Field numbers, as in onnx.proto.
constexpr std::uint32_t model_ir_version = 1, model_producer = 2, model_graph = 7, model_opset = 8, model_metadata = 14;
constexpr std::uint32_t graph_node = 1, graph_name = 2, graph_initializer = 5, graph_input = 11, graph_output = 12;
constexpr std::uint32_t node_input = 1, node_output = 2, node_name = 3, node_type = 4, node_attribute = 5;
constexpr std::uint32_t node_domain = 7;
constexpr std::uint32_t attribute_name = 1, attribute_real = 2, attribute_integer = 3, attribute_string = 4;
constexpr std::uint32_t attribute_graph = 6, attribute_reals = 7, attribute_integers = 8, attribute_strings = 9;
constexpr std::uint32_t attribute_type = 20;
constexpr std::uint32_t tensor_dims = 1, tensor_type = 2, tensor_name = 8, tensor_data = 9;
constexpr std::uint32_t value_name = 1, value_type = 2, type_tensor = 1, type_element = 1, type_shape = 2;
constexpr std::uint32_t shape_axis = 1, axis_length = 1, axis_name = 2;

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
  put_key(out, number, Field::Wire::bytes);
  put_varint(out, size);
  return out;
}

}  // namespace

void IntegerList::push_back(std::int64_t value) { put_varint(bytes_, static_cast<std::uint64_t>(value)); }
void StringList::push_back(std::string_view value) { put_field(bytes_, attribute_strings, value); }

Attributes& Attributes::add(std::string_view name, Kind kind, std::string_view head, std::string_view payload) {
  const std::string start = field(attribute_name, name) + integer_field(attribute_type, static_cast<int>(kind));
  bytes_.append(head_of(node_attribute, start.size() + head.size() + payload.size()));
  bytes_.append(start).append(head).append(payload);
  return *this;
}

Attributes& Attributes::integer(std::string_view name, std::int64_t value) {
  return add(name, Kind::integer, integer_field(attribute_integer, value));
}

Attributes& Attributes::real(std::string_view name, float value) {
  std::string key;
  put_key(key, attribute_real, Field::Wire::fixed32);
  return add(name, Kind::real, key, {reinterpret_cast<const char*>(&value), sizeof value});
}

Attributes& Attributes::string(std::string_view name, std::string_view value) {
  return add(name, Kind::string, field(attribute_string, value));
}

Attributes& Attributes::integers(std::string_view name, const std::vector<std::int64_t>& values) {
  IntegerList encoded;
  for (const std::int64_t value : values) encoded.push_back(value);
  return list(name, encoded);
}

Attributes& Attributes::reals(std::string_view name, const std::vector<float>& values) {
  const std::size_t size = values.size() * sizeof(float);
  return add(name, Kind::reals, head_of(attribute_reals, size), {reinterpret_cast<const char*>(values.data()), size});
}

Attributes& Attributes::strings(std::string_view name, const std::vector<std::string_view>& values) {
  StringList encoded;
  for (const std::string_view value : values) encoded.push_back(value);
  return list(name, encoded);
}

Attributes& Attributes::list(std::string_view name, const IntegerList& values) {
  return add(name, Kind::integers, head_of(attribute_integers, values.bytes_.size()), values.bytes_);
}

Attributes& Attributes::list(std::string_view name, const StringList& values) {
  return add(name, Kind::strings, values.bytes_);
}

Attributes& Attributes::graph(std::string_view name, const Builder& body) {
  return add(name, Kind::graph, field(attribute_graph, body.body_ + body.signature(name)));
}

Attributes& Attributes::copy(std::string_view name, std::string_view message) {
  // Of two values for one field, the last counts.
  put_field(bytes_, node_attribute, text(message, field(attribute_name, name)));
  return *this;
}

Builder Builder::subgraph() const {
  Builder body(prefix_);
  body.names_ = names_;
  return body;
}

Value Builder::new_name(std::string_view kind) { return text(prefix_, kind, (*names_)++); }

void Builder::node(std::string_view type, const Values& inputs, const Values& outputs, const Attributes& attributes,
                   std::string_view name) {
  std::string node;
  for (const Value& input : inputs) put_field(node, node_input, input);
  for (const Value& output : outputs) put_field(node, node_output, output);
  if (!name.empty()) put_field(node, node_name, name);
  const std::size_t dot = type.rfind('.');
  if (dot != std::string_view::npos) put_field(node, node_domain, type.substr(0, dot));
  put_field(node, node_type, type.substr(dot + 1));
  body_.append(head_of(graph_node, node.size() + attributes.bytes_.size())).append(node).append(attributes.bytes_);
  ++node_count_;
}

Values Builder::op(std::string_view type, const Values& inputs, const Attributes& attributes, std::size_t outputs) {
  Values results;
  while (results.size() < outputs) results.push_back(new_name());
  node(type, inputs, results, attributes);
  return results;
}

Value Builder::op(std::string_view type, const Values& inputs, const Attributes& attributes) {
  return op(type, inputs, attributes, 1)[0];
}

Value Builder::cast(const Value& x, ElementType type) {
  return op("Cast", {x}, Attributes().integer("to", static_cast<int>(type)));
}

Value Builder::constant(ElementType type, std::string_view bytes, const Shape& shape) {
  Value name = new_name("constant");
  initializer(name, type, bytes, shape);
  return name;
}

void Builder::initializer(const Value& name, ElementType type, std::string_view bytes, const Shape& shape) {
  std::string tensor;
  for (const std::int64_t length : shape) put_integer(tensor, tensor_dims, length);
  put_integer(tensor, tensor_type, static_cast<int>(type));
  put_field(tensor, tensor_name, name);
  tensor += head_of(tensor_data, bytes.size());
  body_.append(head_of(graph_initializer, tensor.size() + bytes.size())).append(tensor).append(bytes);
}

Value Builder::input(const ValueInfo& info) {
  put_field(inputs_, graph_input, value_message(info));
  return info.name;
}

void Builder::output(const Value& value, const ValueInfo& info) {
  node("Identity", {value}, {info.name});
  put_field(outputs_, graph_output, value_message(info));
}

std::string Builder::signature(std::string_view name) const { return field(graph_name, name) + inputs_ + outputs_; }

std::string Builder::model(std::string_view name, const Metadata& metadata) const {
  std::string out = integer_field(model_ir_version, ir_version) + field(model_producer, "inloop");
  put_field(out, model_opset, opset_message("", opset));
  put_field(out, model_opset, opset_message("ai.onnx.ml", ml_opset));
  for (const auto& [key, value] : metadata) put_field(out, model_metadata, field(1, key) + field(2, value));
  const std::string end = signature(name);
  out += head_of(model_graph, body_.size() + end.size());
  out.reserve(out.size() + body_.size() + end.size());
  out.append(body_).append(end);
  return out;
}

std::string Builder::nodes_as(std::uint32_t number) const {
  std::string out;
  for (const Field& part : Fields(body_)) {
    if (part.number == graph_node) put_field(out, number, part.bytes());
  }
  return out;
}

std::string value_message(const ValueInfo& info) {
  std::string shape;
  for (const Dimension& axis : info.shape) {
    const std::string open = axis.name.empty() ? "" : field(axis_name, axis.name);
    put_field(shape, shape_axis, axis.is_fixed() ? integer_field(axis_length, axis.length) : open);
  }
  std::string tensor = integer_field(type_element, static_cast<int>(info.type));
  if (info.has_shape) put_field(tensor, type_shape, shape);
  return field(value_name, info.name) + field(value_type, field(type_tensor, tensor));
}

std::string opset_message(std::string_view domain, std::int64_t version) {
  return field(1, domain) + integer_field(2, version);
}

}  // namespace inloop::onnx
