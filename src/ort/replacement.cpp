// Writing the nodes that take the place of one which ONNX Runtime would get wrong.
#include "ort/replacement.hpp"

#include <algorithm>

#include "onnx/wire.hpp"
#include "onnx/wire_writer.hpp"

namespace inloop::ort {
namespace {

using Kind = onnx::Attribute::Kind;
using onnx::put_field;
using onnx::put_integer;

// Field numbers, as in onnx.proto.
namespace node_proto {
enum : std::uint8_t { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7 };
}
namespace attribute_proto {
enum : std::uint8_t { name = 1, f = 2, i = 3, s = 4, floats = 7, ints = 8, strings = 9, type = 20 };
}

/// `fields` hold its value.
std::string attribute_field(std::string_view name, Kind kind, std::string fields) {
  put_field(fields, attribute_proto::name, name);
  put_integer(fields, attribute_proto::type, static_cast<std::int64_t>(kind));
  std::string out;
  put_field(out, node_proto::attribute, fields);
  return out;
}

void put_real(std::string& out, std::uint32_t number, float value) {
  onnx::put_varint(out, number << 3U | static_cast<std::uint32_t>(onnx::Field::Wire::fixed32));
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

std::string integer_attribute(std::string_view name, std::int64_t value) {
  std::string fields;
  put_integer(fields, attribute_proto::i, value);
  return attribute_field(name, Kind::integer, fields);
}

std::string real_attribute(std::string_view name, float value) {
  std::string fields;
  put_real(fields, attribute_proto::f, value);
  return attribute_field(name, Kind::real, fields);
}

std::string string_attribute(std::string_view name, std::string_view value) {
  std::string fields;
  put_field(fields, attribute_proto::s, value);
  return attribute_field(name, Kind::string, fields);
}

std::string integers_attribute(std::string_view name, const std::vector<std::int64_t>& values) {
  std::string fields;
  for (const std::int64_t value : values) put_integer(fields, attribute_proto::ints, value);
  return attribute_field(name, Kind::integers, fields);
}

std::string reals_attribute(std::string_view name, const std::vector<float>& values) {
  std::string fields;
  for (const float value : values) put_real(fields, attribute_proto::floats, value);
  return attribute_field(name, Kind::reals, fields);
}

std::string strings_attribute(std::string_view name, const std::vector<std::string_view>& values) {
  std::string fields;
  for (const std::string_view value : values) put_field(fields, attribute_proto::strings, value);
  return attribute_field(name, Kind::strings, fields);
}

const onnx::Attribute& Replacement::attribute(std::string_view name) const { return attribute_or_empty(node, name); }

std::int64_t Replacement::integer(std::string_view name, std::int64_t fallback) const {
  return integer_attribute(node, name, fallback);
}

float Replacement::real(std::string_view name, float fallback) const {
  return attribute(name).reals.empty() ? fallback : attribute(name).reals[0];
}

std::string_view Replacement::string(std::string_view name, std::string_view fallback) const {
  return attribute(name).strings.empty() ? fallback : attribute(name).strings[0];
}

bool Replacement::has_references() const {
  return std::ranges::any_of(node.attributes, [](const onnx::Attribute& given) { return !given.reference.empty(); });
}

std::string Replacement::attributes(const std::function<std::string(std::string_view)>& rename) const {
  std::string out;
  std::size_t position = 0;
  for (const onnx::Field& field : onnx::Fields(message_)) {
    if (field.number != node_proto::attribute) continue;
    const std::string name = rename(node.attributes[position++].name);
    if (name.empty()) continue;
    std::string fields(field.bytes());
    put_field(fields, attribute_proto::name, name);  // Of two values for one field, the last counts.
    put_field(out, node_proto::attribute, fields);
  }
  return out;
}

std::string Replacement::new_name() {
  const auto named = std::ranges::find_if_not(node.outputs, &std::string::empty);
  return text(named == node.outputs.end() ? node.name : *named, "/inloop/", names_++);
}

void Replacement::add(std::string_view op, const Strings& inputs, const Strings& outputs, std::string_view attributes) {
  if (!restate_types_ || !op.starts_with("Inloop")) return put(op, inputs, outputs, attributes);
  Strings results;
  while (results.size() < outputs.size()) results.push_back(new_name());
  put(op, inputs, results, attributes);
  put("CastLike", {results[0], inputs[0]}, {outputs[0]}, {});
  for (std::size_t i = 1; i < outputs.size(); ++i) {
    put("Cast", {results[i]}, {outputs[i]}, integer_attribute("to", static_cast<std::int64_t>(ElementType::int64)));
  }
}

void Replacement::put(std::string_view op, const Strings& inputs, const Strings& outputs, std::string_view attributes) {
  std::string& out = added.emplace_back(attributes);
  for (const std::string& name : inputs) put_field(out, node_proto::input, name);
  for (const std::string& name : outputs) put_field(out, node_proto::output, name);
  const std::size_t dot = op.rfind('.');
  if (dot != std::string_view::npos) put_field(out, node_proto::domain, op.substr(0, dot));
  if (op.starts_with("Inloop")) put_field(out, node_proto::domain, own_domain);
  put_field(out, node_proto::op_type, op.substr(dot + 1));
}

std::string Replacement::operator()(std::string_view op, const Strings& inputs, std::string_view attributes) {
  std::string result = new_name();
  add(op, inputs, {result}, attributes);
  return result;
}

void Replacement::repeat(const Strings& inputs, const Strings& outputs) {
  std::string fields = attributes([](std::string_view name) { return std::string(name); });
  put_field(fields, node_proto::name, node.name);
  add(node.domain.empty() ? node.op_type : text(node.domain, ".", node.op_type), inputs, outputs, fields);
}

}  // namespace inloop::ort
