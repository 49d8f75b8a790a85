// The file as ONNX Runtime should see it.
#include "ort/rewrite.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

#include "onnx/limits.hpp"
#include "onnx/parse.hpp"
#include "onnx/tensor_reader.hpp"
#include "onnx/wire.hpp"
#include "onnx/wire_writer.hpp"
#include "ort/corrections.hpp"

namespace inloop::ort {
namespace {

using onnx::Field;
using onnx::Fields;
using onnx::put_field;
using Names = Rewrite::Names;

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
constexpr std::uint32_t model_ir_version = 1, model_opset = 8, function_opset = 9;
constexpr std::uint32_t node_output = 2, node_op_type = 4, value_name = 1;
constexpr std::uint32_t tensor_raw_data = 9, tensor_external_data = 13, tensor_data_location = 14;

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

}  // namespace

/// The parser has been through the same bytes, so their nesting is bounded and their weight files are present.
class Rewrite::Writer {
 public:
  Writer(const Rewrite& rewrite, bool for_empty)
      : rewrite_(rewrite),
        for_empty_(for_empty),
        tensors_([&](const std::string& file) -> std::string_view { return rewrite.source_.external.at(file); }) {}

  std::string rewritten(std::string_view message, Message kind, int depth) const {
    if (kind == tensor) return with_data_inside(message);
    const bool in_main_graph = depth == 2;
    if (in_main_graph && kind == value && is_among(rewrite_.retyped_, message, value_name)) return float_value(message);
    std::string out;
    for (const Field& field : Fields(message)) {
      const auto* const nesting = std::ranges::find_if(
          nestings, [&](const Nesting& entry) { return entry.outer == kind && entry.field == field.number; });
      if (nesting == nestings.end() || field.wire != Field::Wire::bytes) {
        out += field.whole;
      } else {
        // A function's values may have the names of the main graph's.
        const std::string inner = rewritten(field.bytes(), nesting->inner, depth + (kind == function ? 2 : 1));
        const bool is_replaced = nesting->inner == node && put_replacement(out, field.number, inner, depth == 1);
        if (!is_replaced) put_field(out, field.number, inner);
      }
    }
    if ((kind == model || kind == function) && rewrite_.replaces_nodes(for_empty_)) {
      put_field(out, kind == model ? model_opset : function_opset, onnx::opset_message(own_domain, 1));
    }
    return out;
  }

 private:
  /// Returns false if the node stays as it is.
  bool put_replacement(std::string& out, std::uint32_t number, std::string_view message, bool in_main_graph) const {
    const bool is_zipped = in_main_graph && is_among(rewrite_.zipped_, message, node_output);
    if (!is_zipped && !is_among(rewrite_.replaced_operators_, message, node_op_type)) return false;
    const onnx::Node parsed = onnx::reparse_node(rewrite_.source_, message);
    Replacement replace(parsed, message, rewrite_.restates_types_);
    if (is_zipped) {
      replace.added.node("Identity", parsed.inputs, parsed.outputs, {}, parsed.name);
    } else {
      rewrite_.correct(replace, for_empty_);
    }
    out += replace.added.nodes_as(number);
    return replace.added.node_count() != 0;
  }

  static bool is_among(const Names& names, std::string_view message, std::uint32_t name_field) {
    const std::optional<Field> name = find_field(message, name_field);
    return name && names.contains(name->bytes());
  }

  static std::string float_value(std::string_view message) {
    const std::string name(find_field(message, value_name).value_or(Field()).bytes());
    return onnx::value_message({.name = name, .type = ElementType::float32, .has_shape = false});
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

  const Rewrite& rewrite_;
  bool for_empty_;
  onnx::TensorReader tensors_;
};

Rewrite::Rewrite(const onnx::Source& source, const onnx::Model& parsed, const Signature& signature)
    : source_(source),
      facts_(parsed),
      zipped_(zipped_values(parsed.graph, signature)),
      retyped_(retyped_values(zipped_, parsed.graph, signature)),
      opset_(parsed.opsets.contains("") ? parsed.opsets.at("") : INT64_MAX) {
  // ONNX Runtime infers the types of a function's results without asking custom operators. CastLike came in opset 15.
  const auto has_cast_like = [](const onnx::Opsets& opsets) { return opsets.contains("") && opsets.at("") >= 15; };
  restates_types_ = !parsed.functions.empty() && has_cast_like(parsed.opsets) &&
                    std::ranges::all_of(parsed.functions, has_cast_like, &onnx::Function::opsets);
  count_replaced(parsed.graph.nodes);
  for (const onnx::Function& body : parsed.functions) count_replaced(body.nodes);
}

void Rewrite::correct(Replacement& replace, bool for_empty) const {
  if (replace.node.outputs.empty()) return;
  correct_scores(replace, facts_);
  correct_attention(replace);
  drop_idle_transpose(replace);
  guard_empty_sequences(replace, opset_);
  for_empty = for_empty || facts_.may_meet_empty(replace.node);
  guard_division(replace, facts_, for_empty);
  guard_vector_product(replace, facts_, for_empty);
  if (for_empty && replace.added.node_count() == 0) guard_empty_operands(replace, facts_);
}

void Rewrite::count_replaced(const std::vector<onnx::Node>& nodes) {
  for (const onnx::Node& step : nodes) {
    for (const onnx::Attribute& given : step.attributes) {
      if (given.graph) count_replaced(given.graph->nodes);
    }
    const bool is_unknown = !step.domain.empty() || step.op_type == "Scan";
    has_unguarded_nodes_ |= is_unknown && facts_.may_meet_empty(step);
    const auto count_added = [&](bool for_empty) {
      Replacement replace(step, {});
      correct(replace, for_empty);
      return replace.added.node_count();
    };
    const std::size_t most = count_added(true);
    if (most == 0) continue;
    replaced_operators_.insert(step.op_type);
    added_for_empty_ += most;
    added_ += count_added(false);
  }
}

std::optional<std::string> Rewrite::bytes(bool for_empty, std::int64_t ir_version) const {
  if (retyped_.empty() && source_.external.empty() && !replaces_nodes(for_empty) && ir_version == 0) {
    return std::nullopt;
  }
  std::string bytes = Writer(*this, for_empty).rewritten(source_.bytes, Message::model, 0);
  if (ir_version != 0) onnx::put_integer(bytes, model_ir_version, ir_version);  // The last value counts.
  if (bytes.size() > onnx::max_file_bytes) fail("the model and its weights are larger than the limit of 2 GiB");
  return bytes;
}

}  // namespace inloop::ort
