// Writing the nodes that take the place of one which ONNX Runtime would get wrong.
#include "ort/replacement.hpp"

#include <algorithm>

#include "onnx/wire.hpp"

namespace inloop::ort {
namespace {

constexpr std::uint32_t node_attribute = 5;  // A field number of onnx.proto.

std::string prefix_for(const onnx::Node& node) {
  const auto named = std::ranges::find_if_not(node.outputs, &std::string::empty);
  return text(named == node.outputs.end() ? node.name : *named, "/inloop/");
}

}  // namespace

Replacement::Replacement(const onnx::Node& original, std::string_view message, bool restate_types)
    : node(original), added(prefix_for(original)), message_(message), restate_types_(restate_types) {}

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

Attributes Replacement::attributes(const std::function<std::string(std::string_view)>& rename) const {
  Attributes kept;
  std::size_t position = 0;
  for (const onnx::Field& field : onnx::Fields(message_)) {
    if (field.number != node_attribute) continue;
    const std::string name = rename(node.attributes[position++].name);
    if (!name.empty()) kept.copy(name, field.bytes());
  }
  return kept;
}

void Replacement::add(std::string_view op, const Strings& inputs, const Strings& outputs,
                      const Attributes& attributes) {
  if (!op.starts_with("Inloop")) return added.node(op, inputs, outputs, attributes);
  const std::string own = text(own_domain, ".", op);
  if (!restate_types_) return added.node(own, inputs, outputs, attributes);
  const Strings results = added.op(own, inputs, attributes, outputs.size());
  added.node("CastLike", {results[0], inputs[0]}, {outputs[0]});
  for (std::size_t i = 1; i < outputs.size(); ++i) {
    added.node("Cast", {results[i]}, {outputs[i]}, Attributes().integer("to", static_cast<int>(ElementType::int64)));
  }
}

std::string Replacement::operator()(std::string_view op, const Strings& inputs, const Attributes& attributes) {
  std::string result = new_name();
  add(op, inputs, {result}, attributes);
  return result;
}

void Replacement::repeat(const Strings& inputs, const Strings& outputs) {
  added.node(node.domain.empty() ? node.op_type : text(node.domain, ".", node.op_type), inputs, outputs,
             attributes([](std::string_view name) { return std::string(name); }), node.name);
}

}  // namespace inloop::ort
