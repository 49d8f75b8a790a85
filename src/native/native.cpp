// The native engine.
#include "native/native.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "native/kernels/kernels.hpp"
#include "native/limits.hpp"
#include "native/lower/lower.hpp"
#include "native/passes/independent_rows.hpp"
#include "native/run/plan.hpp"

namespace inloop::native {
namespace {

void check_value(const char* what, const ValueInfo& info) {
  if (info.kind != ValueKind::tensor || info.optional || !is_native(info.type)) {
    fail(what, " ", quote(info.name), " is ", info);
  }
}

/// Which of a model's plans to make.
struct Variant {
  /// If given, every input gets one and the same first axis, and the model is read as one that was written for one row.
  std::optional<RowAxis> rows;
  bool in_float64 = false;
  bool may_assume = true;
  /// The model is read as it stands, but the dynamic first axes of its inputs are one, which is not empty.
  bool joins_first_axes = false;
};

void add_inputs(Graph& graph, const Signature& signature, const Variant& variant) {
  const std::optional<RowAxis> rows = variant.rows;
  // Layouts are chosen for a batch of very few events, each with a couple of dozen objects.
  const auto root = [&](const std::string& name, bool first) {
    return graph.dims.root(printable(name), 0, 0, limits::elements, first ? 2 : 24);
  };
  const Dim row_count = variant.joins_first_axes ? graph.dims.root("rows", 0, 1, limits::elements, 2)
                        : rows                   ? root("rows", true)
                                                 : 0;
  std::map<std::string, Dim> named;
  for (const ValueInfo& info : signature.inputs) {
    check_value("input", info);
    if (info.type == ElementType::string) fail("input ", quote(info.name), " is ", info);
    if (!info.has_shape) fail("input ", quote(info.name), " has no declared rank");
    Dims shape = rows == RowAxis::added ? Dims{row_count} : Dims{};
    for (const Dimension& axis : info.shape) {
      if (shape.empty() && (rows || (variant.joins_first_axes && !axis.is_fixed()))) {
        shape.push_back(row_count);
        if (!axis.name.empty()) named.emplace(axis.name, row_count);
      } else if (axis.is_fixed()) {
        shape.emplace_back(axis.length);
      } else if (axis.name.empty()) {
        shape.push_back(root("", shape.empty()));
      } else {
        if (!named.contains(axis.name)) named[axis.name] = root(axis.name, shape.empty());
        shape.push_back(named[axis.name]);
      }
    }
    graph.inputs.push_back(graph.allocate(info.type, shape));
    graph.inputs.back().buffer->input = graph.inputs.size() - 1;
  }
  if (rows) graph.rows = row_count;
}

std::unique_ptr<Plan> make_plan(const onnx::Model& model, const ReadModel& read, const Signature& signature,
                                const Options& options, const Variant& variant) {
  auto graph = std::make_unique<Graph>(widest_instruction_set(options.max_instruction_set));
  graph->in_float64 = variant.in_float64;
  graph->may_assume = variant.may_assume;
  graph->precision = options.precision;
  add_inputs(*graph, signature, variant);
  for (const ValueInfo& info : signature.outputs) check_value("output", info);
  lower(model, signature, *graph);
  auto plan = std::make_unique<Plan>(std::move(graph), options.max_workspace_bytes);
  if (std::ranges::none_of(plan->graph->checks, &Check::is_assumption)) return plan;
  plan->compile_fallback = [=] {
    auto fallback = make_plan(read(), read, signature, options, {variant.rows, variant.in_float64, false});
    fallback->has_independent_rows = rows_are_independent(*fallback->graph);
    if (variant.rows && !fallback->has_independent_rows) fail("rows of these shapes cannot be batched");
    return fallback;
  };
  return plan;
}

/// Whether a new first axis leaves the meaning of every node as it is.
bool takes_a_new_axis(const onnx::Model& model) {
  static const std::set<std::string_view> indifferent = {
      "Abs",  "Add",      "Cast",      "Clip", "Constant", "Div",      "Dropout", "Elu",  "Erf", "Exp",
      "Gelu", "Identity", "LeakyRelu", "Log",  "MatMul",   "Max",      "Min",     "Mish", "Mul", "Neg",
      "Pow",  "PRelu",    "Relu",      "Selu", "Sigmoid",  "Softplus", "Sqrt",    "Sub",  "Tanh"};
  static const std::set<std::string_view> along_an_axis = {"LayerNormalization", "LogSoftmax", "Softmax"};
  return std::ranges::all_of(model.graph.nodes, [&](const onnx::Node& node) {
    const auto from_the_end = [](const onnx::Attribute& given) {
      return given.name == "axis" && given.integers == std::vector<std::int64_t>{-1};
    };
    return node.domain.empty() &&
           (indifferent.contains(node.op_type) ||
            (along_an_axis.contains(node.op_type) && std::ranges::any_of(node.attributes, from_the_end)));
  });
}

/// Plans of one model round alike if they have the same arithmetic steps.
auto arithmetic_of(const Plan& plan) {
  std::multiset<std::pair<Action, std::vector<std::int64_t>>> steps;
  for (const Step& step : plan.graph->steps) {
    if (step.primitive->action() != Action::move) steps.emplace(step.primitive->action(), step.primitive->settings());
  }
  return steps;
}

/// The rank of each output, plus `more`.
std::vector<std::size_t> output_ranks(const Plan& plan, std::size_t more = 0) {
  std::vector<std::size_t> ranks;
  for (const Step& step : plan.graph->steps) {
    if (step.publishes) ranks.push_back(step.inputs[0].rank() + more);
  }
  return ranks;
}

/// A plan whose rows have been proved independent, as a program for many of them. Its second plan has had no such
/// proof.
class ProvedPlan final : public Program {
 public:
  explicit ProvedPlan(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}
  std::unique_ptr<Executor> executor(Ports& ports) const override { return plan_->executor_for_rows(ports); }

 private:
  std::shared_ptr<const Plan> plan_;
};

}  // namespace

std::unique_ptr<Program> compile(const onnx::Model& model, const ReadModel& read, const Signature& signature,
                                 const Options& options) {
  return make_plan(model, read, signature, options, {});
}

std::unique_ptr<Program> compile_in_float64(const ReadModel& read, Signature& signature, const Options& options) {
  for (std::vector<ValueInfo>* values : {&signature.inputs, &signature.outputs}) {
    for (ValueInfo& value : *values) {
      if (value.type == ElementType::float32) value.type = ElementType::float64;
    }
  }
  return make_plan(read(), read, signature, options, {.in_float64 = true});
}

std::shared_ptr<const Program> compile_rows(const std::shared_ptr<const Program>& single, const ReadModel& read,
                                            const Signature& signature, const Options& options, RowAxis axis) {
  const Plan& plan = dynamic_cast<const Plan&>(*single);
  if (axis == RowAxis::first && rows_are_independent(*plan.graph)) {
    return std::make_shared<ProvedPlan>(std::shared_ptr<const Plan>(single, &plan));
  }
  const onnx::Model model = read();
  if (axis == RowAxis::added && !takes_a_new_axis(model)) return nullptr;
  try {
    std::shared_ptr<const Plan> batched = make_plan(model, read, signature, options, {.rows = axis});
    const bool alike = arithmetic_of(*batched) == arithmetic_of(plan) &&
                       output_ranks(*batched) == output_ranks(plan, axis == RowAxis::added ? 1 : 0);
    return alike && rows_are_independent(*batched->graph) ? batched : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

bool has_proved_rows(const Program& program) {
  const auto* const plan = dynamic_cast<const Plan*>(&program);
  return plan && !plan->compile_fallback && rows_are_independent(*plan->graph);
}

bool takes_any_values(const Program& program) {
  const auto* const plan = dynamic_cast<const Plan*>(&program);
  return plan && plan->stages.size() == 1 && !plan->graph->may_refuse_values;
}

bool proves_rows(const onnx::Model& model, const Signature& signature, const Options& options, bool written_for_one) {
  const Variant variant = {.rows = written_for_one ? std::optional(RowAxis::first) : std::nullopt,
                           .may_assume = false,
                           .joins_first_axes = true};
  try {
    return rows_are_independent(*make_plan(model, {}, signature, options, variant)->graph, true);
  } catch (const Error&) {
    return false;
  }
}

std::vector<bool> outputs_that_follow_rows(const Program& program) {
  const Graph& graph = *dynamic_cast<const Plan&>(program).graph;
  std::vector<bool> follow;
  for (const Dim& length : graph.first_output_axes) {
    follow.push_back(!length.known() && std::ranges::any_of(graph.inputs, [&](const Tensor& input) {
      return input.rank() > 0 && input.shape[0] == length;
    }));
  }
  return follow;
}

}  // namespace inloop::native
