// Puts the operators of guard_operators.cpp around the nodes that ONNX Runtime cannot be trusted with.
#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "ort/corrections.hpp"

namespace inloop::ort {
namespace {

Attributes subject_of(const onnx::Node& node) {
  return Attributes().string("subject",
                             text(node.op_type, " node ", quote(node.name.empty() ? node.outputs[0] : node.name)));
}

/// Makes an empty first input an error, unless only the axis `tolerated` is empty.
void refuse_empty(Replacement& replace, std::int64_t tolerated = Shape::max_rank, std::size_t count = 1) {
  Strings inputs = replace.node.inputs;
  for (std::size_t i = 0; i < count; ++i) {
    inputs[i] = replace("InloopNotEmpty", {inputs[i]}, subject_of(replace.node).integer("but", tolerated));
  }
  replace.repeat(inputs, replace.node.outputs);
}

/// Runs the node on `inputs`, and gives zeros instead if one of its own first `count` is empty. `equation` tells, as
/// Einsum's does, which of the result's axes are then empty too.
void zero_if_empty(Replacement& replace, const Strings& inputs, std::size_t count, std::string_view equation) {
  Strings operands = {""};
  for (std::size_t i = 0; i < count; ++i) operands.push_back(replace("Shape", {replace.input(i)}));
  Strings results;
  for (const std::string& output : replace.node.outputs) results.push_back(output.empty() ? "" : replace.new_name());
  replace.repeat(inputs, results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].empty()) continue;
    operands[0] = results[i];
    replace.add("InloopZeroIfEmpty", operands, {replace.output(i)},
                subject_of(replace.node).string("equation", equation));
  }
}

/// The same, with the node run on operands whose empty axes, but for `kept`, have length 1.
void run_filled(Replacement& replace, std::size_t count, std::string_view equation,
                std::int64_t kept = Shape::max_rank) {
  Strings inputs = replace.node.inputs;
  for (std::size_t i = 0; i < count; ++i) {
    inputs[i] = replace("InloopFilled", {inputs[i]}, Attributes().integer("but", kept));
  }
  zero_if_empty(replace, inputs, count, equation);
}

/// Without spaces, with one dot for an ellipsis, and with the result spelt out.
std::string explicit_equation(std::string_view given) {
  std::string equation;
  for (const char letter : given) {
    if (letter != ' ' && !(letter == '.' && equation.ends_with('.'))) equation += letter;
  }
  if (equation.find("->") != std::string::npos) return equation;
  std::string result = equation.find('.') == std::string::npos ? "" : ".";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(equation, letter) == 1) result += letter;
  }
  return equation + "->" + result;
}

/// Of an operator that keeps every axis, but has `before` at `axis` of its operand and `after` there in its result.
std::string equation_around(std::int64_t axis, std::string_view before, std::string_view after) {
  const std::string_view others = std::string_view("abcdefghijklmnop").substr(0, axis < 0 ? ~axis : axis);
  const auto side = [&](std::string_view own) { return axis < 0 ? text(".", own, others) : text(others, own, "."); };
  return text(side(before), "->", side(after));
}

/// Of an empty tensor, ONNX Runtime reduces no axis that counts from the end.
void guard_reduction(Replacement& replace, const Facts& facts) {
  const std::string& op = replace.node.op_type;
  const std::string given = replace.input(1);
  const std::vector<std::int64_t>& listed = replace.attribute("axes").integers;
  if (replace.has_references()) return refuse_empty(replace);
  if (given.empty() ? listed.empty() || std::ranges::min(listed) >= 0
                    : facts[given].range && facts[given].range->least >= 0) {
    return;
  }
  constexpr float infinity = std::numeric_limits<float>::infinity();
  float identity = op == "ReduceProd" ? 1 : 0;
  if (op == "ReduceMin") identity = infinity;
  if (op == "ReduceMax" || op.starts_with("ReduceLogSum")) identity = -infinity;
  Strings inputs = replace.node.inputs;
  inputs[0] = replace("InloopFilled", {inputs[0]}, Attributes().integer("but", Shape::max_rank));
  Strings operands = {replace.new_name(), replace("Shape", {replace.input(0)})};
  replace.repeat(inputs, {operands[0]});
  if (!given.empty()) operands.push_back(given);
  replace.add("InloopReduced", operands, {replace.output(0)},
              Attributes()
                  .real("identity", identity)
                  .integer("keepdims", replace.integer("keepdims", 1))
                  .integer("noop", replace.integer("noop_with_empty_axes", 0))
                  .integers("axes", given.empty() ? listed : std::vector<std::int64_t>{0}));
}

}  // namespace

void guard_division(Replacement& replace, const Facts& facts, bool any_case) {
  const onnx::Node& node = replace.node;
  if (!node.domain.empty() || (node.op_type != "Div" && node.op_type != "Mod") || node.inputs.size() != 2) return;
  const Fact dividend = facts[node.inputs[0]], divisor = facts[node.inputs[1]];
  const bool is_integer =
      dividend.is_integer || divisor.is_integer || (node.op_type == "Mod" && replace.integer("fmod", 0) == 0);
  const bool is_doubtful = divisor.range ? divisor.range->has_zero || divisor.range->least < 0
                                         : divisor.from_values || (any_case && !divisor.is_weight);
  if (!is_integer || !is_doubtful) return;
  const std::string wide =
      replace("Cast", {node.inputs[0]}, Attributes().integer("to", static_cast<std::int64_t>(ElementType::int64)));
  replace.repeat({node.inputs[0], replace("InloopDivisor", {node.inputs[1], wide}, subject_of(node))}, node.outputs);
}

void drop_idle_transpose(Replacement& replace) {
  if (!replace.node.domain.empty() || replace.node.op_type != "Transpose") return;
  if (replace.attribute("perm").integers != std::vector<std::int64_t>{0, 1}) return;
  replace.add("Identity", replace.node.inputs, replace.node.outputs, {});
}

void guard_vector_product(Replacement& replace, const Facts& facts, bool may_be_empty) {
  const onnx::Node& node = replace.node;
  if (!node.domain.empty() || node.op_type != "MatMul" || node.inputs.size() != 2) return;
  const Fact left = facts[node.inputs[0]], right = facts[node.inputs[1]];
  if (!left.from_transpose || right.least_rank >= 2) return;
  // The optimiser moves a Transpose through other nodes, but not through one that it does not know.
  const Strings inputs = {replace("InloopCopy", {node.inputs[0]}), node.inputs[1]};
  if (may_be_empty && !left.is_weight && !right.is_weight) return zero_if_empty(replace, inputs, 2, "");
  replace.repeat(inputs, node.outputs);
}

void guard_empty_sequences(Replacement& replace, std::int64_t opset) {
  const onnx::Node& node = replace.node;
  const std::string lengths = replace.input(4);
  if (!node.domain.empty() || node.op_type != "RNN" || lengths.empty() || replace.output(1).empty()) return;
  const auto cast = [&](const std::string& x, ElementType type) {
    return replace("Cast", {x}, Attributes().integer("to", static_cast<std::int64_t>(type)));
  };
  Strings inputs = node.inputs;
  inputs[0] = replace("InloopNotEmpty", {inputs[0]}, subject_of(node).integer("but", Shape::max_rank));
  constexpr std::int64_t first_with_where = 9;
  if (opset < first_with_where) {
    inputs[4] = replace("InloopDivisor", {lengths, cast(lengths, ElementType::int64)},
                        Attributes().string("subject", "an RNN of opset 7 or 8 cannot take a sequence of length 0"));
    return replace.repeat(inputs, node.outputs);
  }
  const std::string last = replace.new_name();
  replace.repeat(inputs, {replace.output(0), last});
  const std::string column = replace("Flatten", {cast(lengths, ElementType::float32)});
  replace.add("Where", {cast(column, ElementType::boolean), last, column}, {replace.output(1)}, {});
}

void guard_empty_operands(Replacement& replace, const Facts& facts) {
  const onnx::Node& node = replace.node;
  const std::string& op = node.op_type;
  if (node.inputs.empty() || !(node.domain.empty() || (node.domain == "com.microsoft" && op == "FusedMatMul"))) return;

  if (op == "MatMul" || op == "FusedMatMul" || op == "MatMulInteger" || op == "Gemm" || op == "QLinearMatMul") {
    // Weights fix the length of the sums.
    if (facts[node.inputs[0]].is_weight || facts[replace.input(op == "QLinearMatMul" ? 3 : 1)].is_weight) return;
    if (op == "QLinearMatMul") return refuse_empty(replace, -2);
    if (op != "Gemm" || replace.input(2).empty()) return zero_if_empty(replace, node.inputs, 2, "");
    // It gives C, and not beta times C.
    if (replace.real("beta", 1) != 1) refuse_empty(replace, replace.integer("transA", 0));
  } else if (op == "Einsum" || op == "OneHot" || op == "TopK") {
    const std::size_t count = op == "Einsum" ? node.inputs.size() : 1;
    const std::int64_t axis = replace.integer("axis", -1);
    if (replace.has_references()) return refuse_empty(replace, Shape::max_rank, count);
    if (op == "Einsum") return run_filled(replace, count, explicit_equation(replace.string("equation", "")));
    if (op == "OneHot") return run_filled(replace, count, equation_around(axis, "", "Z"));
    run_filled(replace, count, equation_around(axis, "Y", "Z"), axis);
  } else if (op.starts_with("Reduce")) {
    guard_reduction(replace, facts);
  } else if ((op == "ArgMax" || op == "ArgMin") && replace.integer("axis", 0) < 0) {
    const std::int64_t axis = replace.integer("axis", 0);
    const std::string filled = replace("InloopFilled", {node.inputs[0]}, Attributes().integer("but", axis));
    const std::string checked = replace("InloopNotEmpty", {filled}, subject_of(node).integer("but", Shape::max_rank));
    zero_if_empty(replace, {checked}, 1, equation_around(axis, "Y", replace.integer("keepdims", 1) != 0 ? "Z" : ""));
  } else if (op == "RNN" || op == "GRU") {
    refuse_empty(replace);
  } else if (op == "LSTM") {
    // Over no steps it gives zeros, whatever its first state.
    refuse_empty(replace, replace.input(5).empty() && replace.input(6).empty() ? 0 : Shape::max_rank);
  } else if (op == "ConvTranspose" || op == "DFT" || op == "STFT" || op == "LRN") {
    refuse_empty(replace, 0);
  } else if (op == "Unique" && !replace.attribute("axis").name.empty()) {
    refuse_empty(replace, replace.integer("axis", 0));
  }
}

}  // namespace inloop::ort
