// A proof, from a graph's text alone, that its outputs have a row for each row of its inputs.
#include "onnx/rows.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <unordered_map>

namespace inloop::onnx {
namespace {

using Names = std::set<std::string_view>;
using Integers = std::vector<std::int64_t>;

constexpr std::int64_t any_rank = -1;

struct Value {
  bool has_rows = false;  ///< Along its first axis. If not, it is the same for all rows.
  std::int64_t rank = any_rank;
  bool starts_with_one = false;  ///< For one without rows: its first axis has the length 1.
  const Tensor* constant = nullptr;
};

/// Nothing where the proof gives up.
using Known = std::optional<Value>;

Known rows(std::int64_t rank) { return Value{true, rank}; }

Value of_constant(const Tensor& tensor) {
  return {false, std::ssize(tensor.shape), !tensor.shape.empty() && tensor.shape[0] == 1, &tensor};
}

/// Empty unless the value is a constant of int64.
Integers integers_of(const Value& value) {
  if (!value.constant || value.constant->type != ElementType::int64 || value.constant->bytes.empty()) return {};
  Integers list(value.constant->shape.count());
  std::memcpy(list.data(), value.constant->bytes.data(), value.constant->bytes.size());
  return list;
}

bool spares_rows(std::int64_t axis, std::int64_t rank) { return axis > 0 || (axis < 0 && rank > 0 && axis > -rank); }

Known broadcast(const std::vector<Value>& operands) {
  std::vector<Value> shaped;
  std::ranges::copy_if(operands, std::back_inserter(shaped), [](const Value& x) { return x.has_rows || x.rank != 0; });
  if (shaped.empty()) return Value{false, 0};
  if (shaped.size() == 1) return Value{shaped[0].has_rows, shaped[0].rank, shaped[0].starts_with_one};
  const bool has_rows = std::ranges::any_of(shaped, &Value::has_rows);
  if (std::ranges::count(shaped, any_rank, &Value::rank) != 0) return has_rows ? Known() : Value();
  const std::int64_t rank = std::ranges::max(shaped, {}, &Value::rank).rank;
  const bool fits = std::ranges::all_of(
      shaped, [&](const Value& x) { return x.has_rows ? x.rank == rank : x.rank < rank || x.starts_with_one; });
  return has_rows && !fits ? Known() : Value{has_rows, rank, !has_rows && fits};
}

/// Reductions, Squeeze and Unsqueeze.
Known with_listed_axes(const Node& node, const std::vector<Value>& operands) {
  const Attribute* const listed = find_attribute(node, "axes");
  const Integers axes = listed ? listed->integers : operands.size() > 1 ? integers_of(operands[1]) : Integers();
  const std::int64_t rank = operands[0].rank;
  const std::int64_t larger = rank + (node.op_type == "Unsqueeze" ? std::ssize(axes) : 0);
  if (axes.empty() || !std::ranges::all_of(axes, [&](std::int64_t axis) { return spares_rows(axis, larger); })) {
    return {};
  }
  const bool drops = node.op_type == "Squeeze" || integer_attribute(node, "keepdims", 1) == 0;
  return rows(drops ? rank - std::ssize(axes) : larger);
}

/// For a node of which only the first operand has rows, and a known rank.
Known of_first_operand(const Node& node, const std::vector<Value>& operands) {
  static const Names by_example = {"AveragePool",       "Conv",          "ConvInteger",           "ConvTranspose",
                                   "GlobalAveragePool", "GlobalMaxPool", "InstanceNormalization", "LRN",
                                   "QLinearConv"};
  static const Names along_an_axis = {"Hardmax", "LayerNormalization", "LogSoftmax", "LpNormalization", "Softmax"};
  const std::string& op = node.op_type;
  const std::int64_t rank = operands[0].rank;
  const auto axis_is_free = [&](std::int64_t otherwise) {
    return spares_rows(integer_attribute(node, "axis", otherwise), rank);
  };
  if (node.domain == "ai.onnx.ml") {
    // A vector is one row to these. A classifier's label has one axis less than its scores.
    if (rank != 2 && op != "LabelEncoder" && op != "ZipMap") return {};
    return rows(op.ends_with("Classifier") || op == "OneHotEncoder" ? any_rank : rank);
  }
  if (!node.domain.empty()) return {};
  if (by_example.contains(op) || ((op == "BatchNormalization" || op == "MaxPool") && node.outputs.size() == 1)) {
    return rows(rank);
  }
  if ((along_an_axis.contains(op) && axis_is_free(-1)) || (op == "Split" && axis_is_free(0))) return rows(rank);
  if (op == "Flatten" && integer_attribute(node, "axis", 1) == 1) return rows(2);
  if ((op == "ArgMax" || op == "ArgMin") && axis_is_free(0)) {
    return rows(rank - (integer_attribute(node, "keepdims", 1) == 0 ? 1 : 0));
  }
  if (op.starts_with("Reduce") || op == "Squeeze" || op == "Unsqueeze") return with_listed_axes(node, operands);
  if (op == "Transpose") return integer_attribute(node, "perm", 1) == 0 ? rows(rank) : Known();
  if (operands.size() < 2 || operands[1].rank == any_rank) return {};
  if ((op == "MatMul" || op == "MatMulInteger") && rank >= 2 && operands[1].rank <= 2) {
    return rows(rank + operands[1].rank - 2);
  }
  if (op == "Gemm" && integer_attribute(node, "transA", 0) == 0) {
    return broadcast({operands[0], operands.size() > 2 ? operands[2] : operands[0]});
  }
  if (op == "Gather" && axis_is_free(0)) return rows(rank + operands[1].rank - 1);
  const Integers shape = integers_of(operands[1]);
  if (op == "Reshape" && !shape.empty() && shape[0] == 0 && integer_attribute(node, "allowzero", 0) == 0) {
    return rows(std::ssize(shape));
  }
  return {};
}

Known result_of(const Node& node, const std::vector<Value>& operands) {
  const std::string& op = node.op_type;
  if (std::ranges::any_of(node.attributes, [](const Attribute& given) { return given.graph != nullptr; })) return {};
  if (const Attribute* const value = op == "Constant" ? find_attribute(node, "value") : nullptr;
      value && value->tensor) {
    return of_constant(*value->tensor);
  }
  if (is_elementwise(node) || op == "DynamicQuantizeLinear") return broadcast(operands);
  const auto with_rows = std::ranges::count(operands, true, &Value::has_rows);
  if (with_rows == 0) {
    const Integers shape = op == "Reshape" && operands.size() == 2 ? integers_of(operands[1]) : Integers();
    return shape.empty() ? Value() : Value{false, std::ssize(shape), shape[0] == 1};
  }
  const Value& first = operands[0];
  if (first.rank == any_rank) return {};
  if (node.domain.empty() && op == "Concat") {
    const bool holds = with_rows == std::ssize(operands) && spares_rows(integer_attribute(node, "axis", 0), first.rank);
    return holds ? rows(first.rank) : Known();
  }
  if (node.domain.empty() && op == "Gather" && !first.has_rows && integer_attribute(node, "axis", 0) == 0) {
    return rows(operands.back().rank == any_rank ? any_rank : operands.back().rank + first.rank - 1);
  }
  return first.has_rows && with_rows == 1 ? of_first_operand(node, operands) : Known();
}

}  // namespace

bool is_elementwise(const Node& node) {
  static const Names names = {"Abs",
                              "Acos",
                              "Acosh",
                              "Add",
                              "And",
                              "Asin",
                              "Asinh",
                              "Atan",
                              "Atanh",
                              "Cast",
                              "Ceil",
                              "Celu",
                              "Clip",
                              "Cos",
                              "Cosh",
                              "DequantizeLinear",
                              "Div",
                              "Dropout",
                              "Elu",
                              "Equal",
                              "Erf",
                              "Exp",
                              "Floor",
                              "Gelu",
                              "Greater",
                              "GreaterOrEqual",
                              "HardSigmoid",
                              "HardSwish",
                              "Identity",
                              "IsInf",
                              "IsNaN",
                              "LeakyRelu",
                              "Less",
                              "LessOrEqual",
                              "Log",
                              "Max",
                              "Mean",
                              "Min",
                              "Mish",
                              "Mod",
                              "Mul",
                              "Neg",
                              "Not",
                              "Or",
                              "PRelu",
                              "Pow",
                              "QuantizeLinear",
                              "Reciprocal",
                              "Relu",
                              "Round",
                              "Selu",
                              "Sigmoid",
                              "Sign",
                              "Sin",
                              "Sinh",
                              "Softplus",
                              "Softsign",
                              "Sqrt",
                              "Sub",
                              "Sum",
                              "Tan",
                              "Tanh",
                              "ThresholdedRelu",
                              "Where",
                              "Xor"};
  return node.domain.empty() && names.contains(node.op_type);
}

std::set<std::string> values_with_rows(const Graph& graph, const std::vector<ValueInfo>& inputs) {
  std::unordered_map<std::string_view, Value> values;
  for (const Tensor& tensor : graph.initializers) values[tensor.name] = of_constant(tensor);
  for (const ValueInfo& input : inputs) {
    if (input.kind != ValueKind::tensor || !input.has_shape) continue;
    const std::int64_t first = input.shape.empty() ? 0 : input.shape[0].length;
    values[input.name] = {first < 0, std::ssize(input.shape), first == 1};
  }
  for (const Node& node : graph.nodes) {
    std::vector<Value> operands;
    const bool are_known = std::ranges::all_of(node.inputs, [&](const std::string& name) {
      if (!name.empty() && !values.contains(name)) return false;
      operands.push_back(name.empty() ? Value{false, 0} : values[name]);
      return true;
    });
    const Known result = are_known ? result_of(node, operands) : Known();
    for (std::size_t i = 0; result && i < node.outputs.size(); ++i) {
      values[node.outputs[i]] = i > 0 && node.op_type == "DynamicQuantizeLinear" ? Value{false, 0} : *result;
    }
  }
  std::set<std::string> names;
  for (const auto& [name, value] : values) {
    if (value.has_rows) names.emplace(name);
  }
  return names;
}

}  // namespace inloop::onnx
