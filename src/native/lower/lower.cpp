// Walking a model: names and scopes, calls of functions, and branches.
#include "native/lower/lower.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <unordered_map>

#include "native/limits.hpp"
#include "native/lower/late_squeezes.hpp"
#include "native/lower/node_reader.hpp"

namespace inloop::native {
namespace {

constexpr std::int64_t newest_ir_version = 14;
constexpr std::int64_t oldest_opset = 7;
constexpr std::int64_t newest_opset = 29;
constexpr std::int64_t newest_ml_opset = 5;

/// The names that a graph or a function's body can see.
struct Scope {
  const onnx::Opsets* opsets;
  /// Those of the call, in a function's body.
  const NodeReader::Attributes* attributes = nullptr;
  Scope* parent = nullptr;
  int depth = 0;
  std::unordered_map<std::string_view, Tensor> values;
  std::unordered_map<std::string_view, const onnx::Tensor*> initializers;

  Scope inner() { return {opsets, attributes, this, depth + 1}; }
};

using Nodes = std::span<const onnx::Node>;

class Lowering {
 public:
  Lowering(const onnx::Model& model, const Signature& signature, Graph& graph)
      : model_(model), signature_(signature), graph_(graph), late_(model.graph) {
    graph.first_output_axes.resize(signature.outputs.size(), 0);
    for (const onnx::Function& function : model.functions) {
      functions_[{function.domain, function.name, function.overload}] = &function;
    }
  }

  void run() {
    if (model_.ir_version > newest_ir_version) {
      fail("the model has IR version ", model_.ir_version, ", and the newest known is ", newest_ir_version,
           "; export it for an older one");
    }
    Scope scope = {&model_.opsets};
    for (const onnx::Tensor& tensor : model_.graph.initializers) scope.initializers[tensor.name] = &tensor;
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) scope.values[signature_.inputs[i].name] = graph_.inputs[i];
    walk(model_.graph.nodes, scope, [&](const Scope& last) { publish_outputs(last); });
  }

 private:
  /// The values that a node or a body gives if a condition holds. Ranks are fixed at load, so there are several if an
  /// If's branches differ in rank.
  struct Outcome {
    Dim condition;
    Tensors values;
  };
  using Outcomes = std::vector<Outcome>;

  /// Lowers nodes, and then calls `finish`. Each outcome of a node gets its own copy of all that follows it.
  void walk(Nodes nodes, Scope& scope, const std::function<void(const Scope&)>& finish) {
    for (; !nodes.empty(); nodes = nodes.subspan(1)) {
      const Outcomes fork = lower_node(nodes[0], scope);
      if (fork.empty()) continue;
      if (++forks_ > limits::forks) fail("too many If nodes have branches that differ in rank");
      for (const Outcome& outcome : fork) {
        Scope rest = scope.inner();
        rest.depth = scope.depth;
        define(nodes[0], outcome.values, rest);
        only_if(outcome.condition, [&] { walk(nodes.subspan(1), rest, finish); });
      }
      return;
    }
    finish(scope);
  }

  void publish_outputs(const Scope& scope) {
    graph_.node = 0;
    for (std::size_t i = 0; i < signature_.outputs.size(); ++i) {
      const ValueInfo& info = signature_.outputs[i];
      const Tensor result = find(info.name, scope);
      if (result.type() != info.type) {
        fail("output ", quote(info.name), " is declared as ", info.type, " but is ", result.type());
      }
      if (forks_ == 0 && result.rank() > 0) graph_.first_output_axes[i] = result.shape[0];
      publish(result, i, late_.values.contains(info.name));
    }
  }

  /// Adds steps that run only if the condition holds. If their shapes can never work, that is an error in such a call.
  template <class Body>
  void only_if(const Dim& condition, const Body& body) {
    const Dim outer = graph_.guard;
    const std::size_t node = graph_.node;
    graph_.guard = both(outer, condition);
    try {
      if (graph_.guard != 0) body();
    } catch (const ShapeError& error) {
      graph_.checks.push_back({negate(graph_.guard), node, text("the branch taken cannot run: ", error.what())});
    }
    graph_.guard = outer;
    graph_.node = node;
  }

  Tensor find(const std::string& name, const Scope& innermost) {
    for (const Scope* scope = &innermost; scope; scope = scope->parent) {
      if (const auto value = scope->values.find(name); value != scope->values.end()) return value->second;
      if (const auto constant = scope->initializers.find(name); constant != scope->initializers.end()) {
        return constant_of(graph_, *constant->second);
      }
    }
    fail("nothing computes ", quote(name));
  }

  static void define(const onnx::Node& node, const Tensors& results, Scope& scope) {
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      if (i >= results.size() || !results[i]) fail("output ", i, " is not supported");
      check_rank(results[i].shape);
      scope.values[node.outputs[i]] = results[i];
    }
  }

  static NodeReader::Attributes attributes_of(const onnx::Node& node, const Scope& scope) {
    NodeReader::Attributes attributes;
    for (const onnx::Attribute& given : node.attributes) {
      if (given.reference.empty()) {
        attributes.emplace_back(given.name, &given);
      } else if (scope.attributes) {
        const auto found =
            std::ranges::find(*scope.attributes, given.reference, &NodeReader::Attributes::value_type::first);
        if (found != scope.attributes->end()) attributes.emplace_back(given.name, found->second);
      }
    }
    return attributes;
  }

  static std::int64_t opset_of(const onnx::Node& node, const Scope& scope) {
    const auto found = scope.opsets->find(node.domain);
    if (found == scope.opsets->end()) fail("the model does not give the opset of its domain");
    const std::int64_t newest = node.domain.empty() ? newest_opset : newest_ml_opset;
    if (found->second > newest) {
      fail("the model has opset ", found->second, ", and the newest known is ", newest, "; export it for an older one");
    }
    if (node.domain.empty() && found->second < oldest_opset) {
      fail("opset ", found->second, " is older than ", oldest_opset);
    }
    return found->second;
  }

  void add_label(std::string label) {
    if (graph_.labels.size() > limits::nodes) fail("the model has more than ", limits::nodes, " nodes");
    graph_.labels.push_back(std::move(label));
  }

  /// Defines the node's outputs, or else returns its outcomes if it has several.
  Outcomes lower_node(const onnx::Node& node, Scope& scope) {
    const std::size_t label = graph_.labels.size();
    add_label(text(printable(node.op_type), " ",
                   quote(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name)));
    graph_.node = label;
    graph_.squeezes_late = late_.nodes.contains(&node);
    try {
      Tensors inputs;
      for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? Tensor{} : find(name, scope));
      const std::string name = node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
      const Operator* entry = node.op_type.find('.') == std::string::npos ? find_operator(name) : nullptr;
      const auto function = entry ? functions_.end() : functions_.find({node.domain, node.op_type, node.overload});
      Outcomes outcomes;
      if (function != functions_.end()) {
        outcomes = call(*function->second, inputs, attributes_of(node, scope), scope.depth);
      } else {
        if (!entry && name != "If") fail("the operator ", printable(name), " is not supported");
        NodeReader reader(
            graph_, node, opset_of(node, scope), std::move(inputs), attributes_of(node, scope),
            [this, &scope](const onnx::Graph& body, const Tensors& given) { return loop_body(body, given, scope); });
        if (entry) {
          define(node, entry->lower(reader).tensors, scope);
        } else {
          outcomes = branch(reader, scope);
        }
        reader.check_all_read();
        if (entry) return {};
      }
      graph_.node = label;
      outcomes = merged(outcomes);
      if (outcomes.size() > 1) return outcomes;
      define(node, outcomes[0].values, scope);
      return {};
    } catch (const ShapeError& error) {
      throw ShapeError(text(graph_.labels[label], ": ", error.what()));
    } catch (const Error& error) {
      fail(graph_.labels[label], ": ", error.what());
    }
  }

  /// Joins the outcomes that have the same ranks.
  Outcomes merged(const Outcomes& all) {
    if (all.empty()) throw ShapeError("no branch can run");
    Outcomes groups;
    for (const Outcome& next : all) {
      const auto group = std::ranges::find_if(groups, [&](const Outcome& other) {
        return std::ranges::equal(other.values, next.values, [](const Tensor& a, const Tensor& b) {
          return a.rank() == b.rank() && static_cast<bool>(a) == static_cast<bool>(b);
        });
      });
      if (group == groups.end()) {
        groups.push_back(next);
        continue;
      }
      group->condition = groups.size() == 1 && &next == &all.back() ? 1 : either(group->condition, next.condition);
      only_if(group->condition, [&] {
        for (std::size_t i = 0; i < next.values.size(); ++i) {
          if (next.values[i] != group->values[i]) {
            group->values[i] = choose(next.condition, next.values[i], group->values[i]);
          }
        }
      });
    }
    return groups;
  }

  template <class Outputs, class NameOf>
  Outcomes lower_body(Nodes nodes, const Outputs& outputs, const NameOf& name_of, Scope& scope) {
    if (scope.depth > limits::nesting) fail("subgraphs and functions are nested more than ", limits::nesting, " deep");
    Outcomes outcomes;
    walk(nodes, scope, [&](const Scope& last) {
      Tensors& values = outcomes.emplace_back(graph_.guard).values;
      for (const auto& output : outputs) values.push_back(find(std::invoke(name_of, output), last));
    });
    return outcomes;
  }

  Outcomes subgraph(const onnx::Graph& body, const Tensors& inputs, Scope& scope) {
    if (inputs.size() != body.inputs.size()) {
      fail("a subgraph takes ", body.inputs.size(), " inputs, got ", inputs.size());
    }
    Scope inner = scope.inner();
    for (const onnx::Tensor& tensor : body.initializers) inner.initializers[tensor.name] = &tensor;
    for (std::size_t i = 0; i < inputs.size(); ++i) inner.values[body.inputs[i].name] = inputs[i];
    Outcomes outcomes = lower_body(body.nodes, body.outputs, &ValueInfo::name, inner);
    for (const Outcome& outcome : outcomes) {
      if (std::ranges::count(outcome.values, Tensor{}) != 0) fail("a subgraph lacks an output");
    }
    return outcomes;
  }

  Tensors loop_body(const onnx::Graph& body, const Tensors& inputs, Scope& scope) {
    const std::size_t node = graph_.node;
    // Even a body with no node counts, or loops within loops could be unrolled without end.
    add_label(graph_.labels[node]);
    const Outcomes outcomes = merged(subgraph(body, inputs, scope));
    if (outcomes.size() > 1) fail("the ranks of the body's results depend on an If");
    graph_.node = node;
    return outcomes[0].values;
  }

  Outcomes call(const onnx::Function& function, const Tensors& inputs, NodeReader::Attributes attributes, int depth) {
    for (const onnx::Attribute& fallback : function.defaults) attributes.emplace_back(fallback.name, &fallback);
    if (inputs.size() > function.inputs.size()) {
      fail("the function takes ", function.inputs.size(), " inputs, got ", inputs.size());
    }
    Scope scope = {.opsets = &function.opsets, .attributes = &attributes, .depth = depth + 1};
    for (std::size_t i = 0; i < function.inputs.size(); ++i) {
      scope.values[function.inputs[i]] = i < inputs.size() ? inputs[i] : Tensor{};
    }
    return lower_body(function.nodes, function.outputs, std::identity(), scope);
  }

  Outcomes branch(NodeReader& node, Scope& scope) {
    const onnx::Attribute* const bodies[] = {node.attribute("then_branch", onnx::Attribute::Kind::graph),
                                             node.attribute("else_branch", onnx::Attribute::Kind::graph)};
    const auto lower_side = [&](const onnx::Attribute* body) {
      if (!body || !body->graph) fail("a branch is missing");
      if (body->graph->outputs.size() != node.output_count()) fail("a branch has the wrong outputs");
      return subgraph(*body->graph, {}, scope);
    };
    const Dim condition = dims_of(reshape(cast(node[0], ElementType::boolean), {}))[0];
    if (condition.known()) return lower_side(bodies[condition != 0 ? 0 : 1]);
    Outcomes all;
    for (const int side : {0, 1}) {
      only_if(side == 0 ? condition : negate(condition),
              [&] { std::ranges::move(lower_side(bodies[side]), std::back_inserter(all)); });
    }
    return all;
  }

  const onnx::Model& model_;
  const Signature& signature_;
  Graph& graph_;
  LateSqueezes late_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const onnx::Function*> functions_;
  int forks_ = 0;
};

}  // namespace

void lower(const onnx::Model& model, const Signature& signature, Graph& graph) {
  Lowering(model, signature, graph).run();
  graph.loaded = {};
  graph.sequences = {};
}

}  // namespace inloop::native
