// What can be told of a graph's values from its text, without inferring their shapes.
#include "ort/facts.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "core/convert.hpp"
#include "core/element.hpp"

namespace inloop::ort {
namespace {

bool is_one_of(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

bool is_integer(ElementType type) {
  return is_listed(type) && !is_floating(type) && type != ElementType::string && type != ElementType::boolean;
}

std::optional<Fact::Range> range_of(const std::vector<std::int64_t>& values) {
  if (values.empty()) return std::nullopt;
  const auto [least, greatest] = std::ranges::minmax(values);
  return Fact::Range{least, greatest, std::ranges::count(values, 0) != 0};
}

Fact fact_of(const onnx::Tensor& tensor) {
  const auto count = static_cast<std::int64_t>(tensor.shape.count());
  Fact fact = {.is_integer = is_integer(tensor.type),
               .is_weight = count != 0,
               .least_rank = std::ssize(tensor.shape),
               .least_count = count};
  constexpr std::int64_t most_worth_reading = 1 << 16;
  if (!fact.is_integer || tensor.type == ElementType::uint64 || count == 0 || count > most_worth_reading) return fact;
  std::vector<std::int64_t> values(count);
  copy_in({.data = const_cast<char*>(tensor.bytes.data()), .type = tensor.type, .shape = tensor.shape}, values.data(),
          ElementType::int64);
  fact.range = range_of(values);
  return fact;
}

Fact fact_of_constant(const onnx::Node& node) {
  if (node.attributes.empty()) return {};
  const onnx::Attribute& value = node.attributes[0];
  if (value.tensor) return fact_of(*value.tensor);
  const std::int64_t count = std::ssize(value.integers) + std::ssize(value.reals);
  return {.is_integer = !value.integers.empty(),
          .is_weight = count != 0,
          .least_count = count,
          .range = range_of(value.integers)};
}

}  // namespace

Facts::Facts(const onnx::Model& model) {
  for (const ValueInfo& input : model.graph.inputs) {
    has_dynamic_axes_ |= !input.has_shape || !std::ranges::all_of(input.shape, &Dimension::is_fixed);
  }
  read(model.graph, true);
  for (const onnx::Function& function : model.functions) {
    for (const std::string& input : function.inputs) {
      learn(input, {.from_values = true, .from_transpose = true, .may_be_empty = true});
    }
  }
  for (const onnx::Function& function : model.functions) {
    for (const onnx::Node& node : function.nodes) read(node);
  }
}

Fact Facts::operator[](const std::string& name) const {
  const auto found = facts_.find(name);
  return found == facts_.end() ? Fact{} : found->second;
}

Fact Facts::input(const onnx::Node& node, std::size_t index) const {
  return index < node.inputs.size() ? (*this)[node.inputs[index]] : Fact{};
}

void Facts::learn(const std::string& name, const Fact& fact) {
  if (name.empty()) return;
  const auto [entry, is_new] = facts_.emplace(name, fact);
  if (is_new) return;
  Fact& known = entry->second;
  known = {.is_integer = known.is_integer || fact.is_integer,
           .from_values = known.from_values || fact.from_values,
           .is_weight = known.is_weight && fact.is_weight,
           .from_transpose = known.from_transpose || fact.from_transpose,
           .may_be_empty = known.may_be_empty || fact.may_be_empty,
           .least_rank = std::min(known.least_rank, fact.least_rank)};
}

void Facts::read(const onnx::Graph& graph, bool is_main) {
  for (const onnx::Tensor& tensor : graph.initializers) learn(tensor.name, fact_of(tensor));
  for (const ValueInfo& input : graph.inputs) {
    Fact fact = {.is_integer = is_integer(input.type),
                 .from_values = true,
                 .may_be_empty = !is_main || input.kind != ValueKind::tensor,
                 .has_known_rank = input.has_shape,
                 .least_rank = std::ssize(input.shape)};
    for (const Dimension& axis : input.shape) fact.fixed_axes = fact.fixed_axes << 1U | (axis.is_fixed() ? 1U : 0U);
    learn(input.name, fact);
    makes_empty_tensors_ |= input.kind != ValueKind::tensor;
  }
  for (const onnx::Node& node : graph.nodes) read(node);
}

void Facts::read(const onnx::Node& node) {
  const std::string& op = node.op_type;
  Fact result = {.is_integer = input(node, is_one_of(op, {"Where", "CastLike"}) ? 1 : 0).is_integer,
                 // A node of another domain may be a function that holds one.
                 .from_transpose = op == "Transpose" || !node.domain.empty(),
                 .least_rank = least_rank(node)};
  for (const std::string& name : node.inputs) {
    result.from_values |= (*this)[name].from_values;
    result.from_transpose |= (*this)[name].from_transpose;
  }
  if (op == "Concat") result.least_count = std::ssize(node.inputs);
  bool has_subgraphs = false;
  for (const onnx::Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    read(*attribute.graph, false);
    has_subgraphs = result.from_values = result.from_transpose = true;
  }
  if (op == "Constant") result = fact_of_constant(node);
  if (is_one_of(op, {"Transpose", "Reshape", "Cast", "Identity", "DequantizeLinear"})) {
    result.is_weight = input(node, 0).is_weight;
  }
  if (is_one_of(op, {"Shape", "Size"})) result.from_values = false;
  if (is_one_of(op, {"Shape", "Size", "ArgMax", "ArgMin", "NonZero"})) result.is_integer = true;
  if (op == "OneHot") result.is_integer = input(node, 2).is_integer;
  if (const auto* const to = find_attribute(node, "to"); to && !to->integers.empty()) {
    result.is_integer = is_integer(static_cast<ElementType>(to->integers[0]));
  }
  if (op == "ConstantOfShape") result.is_integer = fact_of_constant(node).is_integer;
  if (op == "DequantizeLinear" || is_one_of(op, {"Scaler", "Normalizer", "OneHotEncoder", "FeatureVectorizer"})) {
    result.is_integer = false;
  }
  note_fixed_axes(node, result);
  const bool makes_empty = may_make_empty(node);
  makes_empty_tensors_ |= makes_empty;
  result.may_be_empty = makes_empty || has_subgraphs || !node.domain.empty();
  // A scatter has the shape of its first input, however few values it is given.
  for (std::size_t i = 0; i < (op.starts_with("Scatter") ? 1 : node.inputs.size()); ++i) {
    result.may_be_empty |= input(node, i).may_be_empty;
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    Fact own = result;
    own.is_integer |= has_subgraphs || (i > 0 && is_one_of(op, {"TopK", "Unique", "MaxPool"}));
    learn(node.outputs[i], own);
  }
}

/// Covers what comes before the products of attention and of graph networks; 0 is always a safe answer.
std::int64_t Facts::least_rank(const onnx::Node& node) const {
  const std::string& op = node.op_type;
  if (!node.domain.empty()) return 0;
  const std::int64_t first = input(node, 0).least_rank, second = input(node, 1).least_rank;
  const auto count_of = [&](std::string_view name) {
    const onnx::Attribute* const given = find_attribute(node, name);
    return given ? std::ssize(given->integers) : input(node, 1).least_count;
  };
  if (op == "Transpose") return std::max(first, count_of("perm"));
  if (op == "Reshape") return count_of("shape");
  if (op == "Unsqueeze") return first + count_of("axes");
  if (op == "Squeeze") return find_attribute(node, "axes") || input(node, 1).range ? first - count_of("axes") : 0;
  if (op == "Gather") return first + second - 1;
  if (op == "MatMul") return std::max(first, second) - (std::min(first, second) < 2 ? 1 : 0);
  if (is_one_of(op, {"Gemm", "Flatten", "Conv"})) return std::max<std::int64_t>(first, 2);
  if (is_one_of(op, {"Add", "Sub", "Mul", "Div", "Where", "Concat"})) return std::max(first, second);
  const bool keeps_axes =
      is_one_of(op, {"Identity", "Cast", "Slice", "Split", "Expand", "Relu", "Tanh", "Sigmoid", "Softmax", "LeakyRelu",
                     "Gelu", "BatchNormalization", "LayerNormalization", "DequantizeLinear"});
  return keeps_axes ? first : 0;
}

/// Follows an input through its scaling, and the nearest neighbours that TopK finds.
void Facts::note_fixed_axes(const onnx::Node& node, Fact& result) const {
  const Fact first = input(node, 0), second = input(node, 1);
  const bool is_scaled = is_one_of(node.op_type, {"Add", "Sub", "Mul", "Div"}) && second.is_weight;
  if (is_scaled || is_one_of(node.op_type, {"Identity", "Cast"})) {
    result.fixed_axes = first.fixed_axes;
    result.has_known_rank = first.has_known_rank;
  }
  result.is_top_k = node.op_type == "TopK" || (node.op_type == "Identity" && first.is_top_k);
}

bool Facts::may_meet_empty(const onnx::Node& node) const {
  const auto may_be_empty = [&](const std::string& name) { return (*this)[name].may_be_empty; };
  return makes_empty_tensors_ && std::ranges::any_of(node.inputs, may_be_empty);
}

bool Facts::may_make_empty(const onnx::Node& node) const {
  const std::string& op = node.op_type;
  if (is_one_of(op, {"NonZero", "Compress", "NonMaxSuppression", "Loop", "StringNormalizer"})) return true;
  const bool of_lengths = is_one_of(op, {"Range", "ConstantOfShape"});
  if (!of_lengths && !is_one_of(op, {"Slice", "Split", "TopK", "Tile", "Expand", "Pad"})) return false;
  for (std::size_t i = of_lengths ? 0 : 1; i < node.inputs.size() && !(op == "Pad" && i > 1); ++i) {
    if ((*this)[node.inputs[i]].from_values) return true;
  }
  const Fact sliced = input(node, 0);
  if (op != "Slice" || !has_dynamic_axes_ || !sliced.from_values || sliced.is_top_k) return false;
  // x[1:] and x[:-1] of one object. A slice between two fixed places is taken to be of features.
  const auto bounds = [&](std::size_t index, std::string_view name) {
    const onnx::Attribute* const given = find_attribute(node, name);
    return given ? range_of(given->integers) : input(node, index).range;
  };
  const auto starts = bounds(1, "starts"), ends = bounds(2, "ends"), axes = bounds(3, "axes"),
             steps = bounds(4, "steps");
  if (steps && steps->greatest < 0) return false;
  if (axes && axes->least == axes->greatest && (axes->least < 0 || sliced.has_known_rank)) {
    const std::int64_t from_last = axes->least < 0 ? ~axes->least : sliced.least_rank - 1 - axes->least;
    if (from_last >= 0 && from_last < 32 && (sliced.fixed_axes >> from_last & 1U) != 0) return false;
  }
  if (ends && ends->least < 0) return true;
  return starts && starts->greatest > 0 && (!ends || ends->greatest >= INT32_MAX);
}

}  // namespace inloop::ort
