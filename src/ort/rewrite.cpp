#include "ort/rewrite.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <string_view>

#include "onnx/limits.hpp"
#include "onnx/tensor_reader.hpp"
#include "onnx/wire.hpp"

namespace inloop::ort {
namespace {

using onnx::Field;
using onnx::Fields;
using Names = std::set<std::string_view>;

/// The messages of onnx.proto that hold something to rewrite.
enum class Message : std::uint8_t { model, function, graph, node, attribute, sparse_tensor, tensor, value };

struct Nesting {
  Message outer;
  std::uint32_t field;
  Message inner;
};

using enum Message;
constexpr std::array<Nesting, 17> nestings = {{
    {model, 7, graph},
    {model, 25, function},
    {function, 7, node},
    {function, 11, attribute},
    {graph, 1, node},
    {graph, 5, tensor},
    {graph, 12, value},
    {graph, 13, value},
    {graph, 15, sparse_tensor},
    {node, 5, attribute},
    {attribute, 5, tensor},
    {attribute, 6, graph},
    {attribute, 10, tensor},
    {attribute, 11, graph},
    {attribute, 22, sparse_tensor},
    {sparse_tensor, 1, tensor},
    {sparse_tensor, 2, tensor},
}};

// More field numbers of onnx.proto.
constexpr std::uint32_t node_input = 1, node_output = 2, node_name = 3, node_op_type = 4;
constexpr std::uint32_t value_name = 1, value_type = 2, type_tensor = 1;
constexpr std::uint32_t tensor_raw_data = 9, tensor_external_data = 13, tensor_data_location = 14;
/// A TypeProto.Tensor whose elem_type is FLOAT, and which has no shape.
constexpr std::string_view any_float_tensor = "\x08\x01";

void put_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

void put_field(std::string& out, std::uint32_t number, std::string_view payload) {
  put_varint(out, number << 3U | static_cast<std::uint32_t>(Field::Wire::bytes));
  put_varint(out, payload.size());
  out += payload;
}

std::optional<Field> find_field(std::string_view message, std::uint32_t number) {
  std::optional<Field> last;
  for (const Field& field : Fields(message)) {
    if (field.number == number) last = field;
  }
  return last;
}

/// The values from each ZipMap to the output that it gives, through any Identity nodes.
Names zipped_values(const onnx::Graph& main, const Signature& signature) {
  Names names;
  for (std::size_t i = 0; i < main.outputs.size(); ++i) {
    if (main.outputs[i].kind != signature.outputs[i].kind) names.insert(main.outputs[i].name);
  }
  for (const onnx::Node& step : std::views::reverse(main.nodes)) {
    if (step.op_type != "Identity" || step.inputs.empty() || step.outputs.empty()) continue;
    if (names.contains(step.outputs[0])) names.insert(step.inputs[0]);
  }
  return names;
}

/// These, and the outputs whose type or shape the signature has corrected. All are float32.
Names retyped_values(Names names, const onnx::Graph& main, const Signature& signature) {
  const auto stands = [](const Dimension& declared, const Dimension& real) {
    return !declared.is_fixed() || declared.length == real.length;
  };
  for (std::size_t i = 0; i < main.outputs.size(); ++i) {
    const ValueInfo& declared = main.outputs[i];
    const ValueInfo& real = signature.outputs[i];
    const bool reshaped = declared.has_shape && !std::ranges::equal(declared.shape, real.shape, stands);
    if (real.type == ElementType::float32 && (declared.type != real.type || reshaped)) names.insert(declared.name);
  }
  return names;
}

/// The parser has been through the same bytes, so their nesting is bounded and their weight files are present.
class Rewriter {
 public:
  Rewriter(const onnx::Source& source, Names zipped, Names retyped)
      : tensors_([&source](const std::string& file) -> std::string_view { return source.external.at(file); }),
        zipped_(std::move(zipped)),
        retyped_(std::move(retyped)) {}

  std::string rewritten(std::string_view message, Message kind, int depth) const {
    if (kind == tensor) return with_data_inside(message);
    const bool in_main_graph = depth == 2;
    if (in_main_graph && kind == node && is_among(zipped_, message, node_output)) return identity(message);
    if (in_main_graph && kind == value && is_among(retyped_, message, value_name)) return float_value(message);
    std::string out;
    for (const Field& field : Fields(message)) {
      const auto* const nesting = std::ranges::find_if(
          nestings, [&](const Nesting& entry) { return entry.outer == kind && entry.field == field.number; });
      if (nesting == nestings.end() || field.wire != Field::Wire::bytes) {
        out += field.whole;
      } else {
        // A function's values may have the names of the main graph's.
        put_field(out, field.number, rewritten(field.bytes(), nesting->inner, depth + (kind == function ? 2 : 1)));
      }
    }
    return out;
  }

 private:
  static bool is_among(const Names& names, std::string_view message, std::uint32_t name_field) {
    const std::optional<Field> name = find_field(message, name_field);
    return name && names.contains(name->bytes());
  }

  static std::string identity(std::string_view message) {
    std::string out;
    for (const Field& field : Fields(message)) {
      if (field.number == node_input || field.number == node_output || field.number == node_name) out += field.whole;
    }
    put_field(out, node_op_type, "Identity");
    return out;
  }

  static std::string float_value(std::string_view message) {
    std::string type;
    put_field(type, type_tensor, any_float_tensor);
    std::string out;
    for (const Field& field : Fields(message)) {
      if (field.number == value_name) out += field.whole;
    }
    put_field(out, value_type, type);
    return out;
  }

  std::string with_data_inside(std::string_view message) const {
    const std::optional<Field> location = find_field(message, tensor_data_location);
    if (!location || location->integer() != 1) return std::string(message);
    std::string out;
    for (const Field& field : Fields(message)) {
      if (field.number != tensor_external_data && field.number != tensor_data_location) out += field.whole;
    }
    put_field(out, tensor_raw_data, tensors_.dense(message).bytes);
    return out;
  }

  onnx::TensorReader tensors_;
  Names zipped_;
  Names retyped_;
};

}  // namespace

std::optional<std::string> rewrite(const onnx::Source& source, const onnx::Model& parsed, const Signature& signature) {
  Names zipped = zipped_values(parsed.graph, signature);
  Names retyped = retyped_values(zipped, parsed.graph, signature);
  if (retyped.empty() && source.external.empty()) return std::nullopt;
  std::string bytes = Rewriter(source, std::move(zipped), std::move(retyped)).rewritten(source.bytes, Message::model, 0);
  if (bytes.size() > onnx::max_file_bytes) fail("the model and its weights are larger than the limit of 2 GiB");
  return bytes;
}

}  // namespace inloop::ort
