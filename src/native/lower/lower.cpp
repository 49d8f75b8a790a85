// Walking a model: names and scopes, calls of functions, and branches.
#include "native/lower/lower.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "native/limits.hpp"
#include "native/lower/node.hpp"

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
  const Node::Attributes* attributes = nullptr;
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
      : model_(model), signature_(signature), graph_(graph) {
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
    finish(model_.graph.nodes, scope);
  }

 private:
  /// The outputs of an If whose condition is known only in the call. A branch that cannot work has none.
  struct Branches {
    Dim condition;
    std::optional<Tensors> results[2];

    Dim taken(int side) const { return side == 0 ? condition : negate(condition); }
    bool differ_in_rank() const {
      return results[0] && results[1] &&
             !std::ranges::equal(*results[0], *results[1], {}, &Tensor::rank, &Tensor::rank);
    }
  };

  /// Lowers the rest of the main graph, and its outputs.
  void finish(Nodes nodes, Scope& scope) {
    for (; !nodes.empty(); nodes = nodes.subspan(1)) {
      const std::optional<Branches> fork = lower_node(nodes[0], scope);
      if (!fork) continue;
      // Ranks are fixed at load, so each branch gets its own copy of all that follows.
      if (++forks_ > limits::forks) fail("too many If nodes have branches that differ in rank");
      const std::size_t node = graph_.node;
      for (const int side : {0, 1}) {
        Scope rest = scope.inner();
        define(nodes[0], *fork->results[side], rest);
        graph_.node = node;
        only_if(fork->taken(side), [&] { finish(nodes.subspan(1), rest); });
      }
      return;
    }
    graph_.node = 0;
    for (std::size_t i = 0; i < signature_.outputs.size(); ++i) {
      const ValueInfo& info = signature_.outputs[i];
      const Tensor result = find(info.name, scope);
      if (result.type() != info.type) {
        fail("output ", quote(info.name), " is declared as ", info.type, " but is ", result.type());
      }
      publish(result, i);
    }
  }

  /// Adds steps that run only if the condition holds. If their shapes can never work, that is an error in such a call.
  template <class Body>
  void only_if(const Dim& condition, const Body& body) {
    const Dim outer = graph_.guard;
    const std::size_t node = graph_.node;
    graph_.guard = both(outer, condition);
    try {
      body();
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

  static Node::Attributes attributes_of(const onnx::Node& node, const Scope& scope) {
    Node::Attributes attributes;
    for (const onnx::Attribute& given : node.attributes) {
      if (given.reference.empty()) {
        attributes.emplace_back(given.name, &given);
      } else if (scope.attributes) {
        const auto found = std::ranges::find(*scope.attributes, given.reference, &Node::Attributes::value_type::first);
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

  /// Defines the node's outputs, unless it is an If whose branches differ in rank.
  std::optional<Branches> lower_node(const onnx::Node& node, Scope& scope) {
    if (graph_.labels.size() > limits::nodes) fail("the model has more than ", limits::nodes, " nodes");
    const std::size_t label = graph_.labels.size();
    graph_.labels.push_back(text(printable(node.op_type), " ",
                                 quote(node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name)));
    graph_.node = label;
    try {
      Tensors inputs;
      for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? Tensor{} : find(name, scope));
      const std::string name = node.domain.empty() ? node.op_type : node.domain + "." + node.op_type;
      const Operator* entry = node.op_type.find('.') == std::string::npos ? find_operator(name) : nullptr;
      if (const auto function = functions_.find({node.domain, node.op_type, node.overload});
          !entry && function != functions_.end()) {
        define(node, call(*function->second, inputs, attributes_of(node, scope), scope.depth), scope);
        return std::nullopt;
      }
      if (!entry && name != "If") fail("the operator ", printable(name), " is not supported");
      Node reader(graph_, node, opset_of(node, scope), std::move(inputs), attributes_of(node, scope));
      std::optional<Branches> fork;
      const Tensors results = entry ? entry->lower(reader).tensors : branch(reader, scope, fork);
      reader.check_all_read();
      if (!fork) define(node, results, scope);
      return fork;
    } catch (const ShapeError& error) {
      throw ShapeError(text(graph_.labels[label], ": ", error.what()));
    } catch (const Error& error) {
      fail(graph_.labels[label], ": ", error.what());
    }
  }

  template <class Outputs, class NameOf>
  Tensors lower_body(Nodes nodes, const Outputs& outputs, const NameOf& name_of, Scope& scope) {
    if (scope.depth > limits::nesting) fail("subgraphs and functions are nested more than ", limits::nesting, " deep");
    for (const onnx::Node& node : nodes) {
      if (lower_node(node, scope)) fail("the branches of a nested If differ in rank");
    }
    Tensors results;
    for (const auto& output : outputs) results.push_back(find(std::invoke(name_of, output), scope));
    return results;
  }

  Tensors call(const onnx::Function& function, const Tensors& inputs, Node::Attributes attributes, int depth) {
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

  Tensors branch(Node& node, Scope& scope, std::optional<Branches>& fork) {
    const onnx::Attribute* const bodies[] = {node.attribute("then_branch", onnx::Attribute::Kind::graph),
                                             node.attribute("else_branch", onnx::Attribute::Kind::graph)};
    const auto lower_side = [&](int side) {
      if (!bodies[side] || !bodies[side]->graph) fail("a branch is missing");
      const onnx::Graph& body = *bodies[side]->graph;
      Scope inner = scope.inner();
      for (const onnx::Tensor& tensor : body.initializers) inner.initializers[tensor.name] = &tensor;
      Tensors results = lower_body(body.nodes, body.outputs, &ValueInfo::name, inner);
      if (results.size() != node.output_count() || std::ranges::count(results, Tensor{}) != 0) {
        fail("a branch has the wrong outputs");
      }
      return results;
    };
    Branches branches = {dims_of(reshape(cast(node[0], ElementType::boolean), {}))[0]};
    if (branches.condition.known()) return lower_side(branches.condition != 0 ? 0 : 1);
    for (const int side : {0, 1}) only_if(branches.taken(side), [&] { branches.results[side] = lower_side(side); });
    if (branches.differ_in_rank()) {
      fork = branches;
      return {};
    }
    const auto& [then, otherwise] = branches.results;
    if (!then && !otherwise) throw ShapeError("neither branch can run");
    if (!then || !otherwise) return then ? *then : *otherwise;
    Tensors results;
    for (std::size_t i = 0; i < then->size(); ++i) {
      results.push_back(choose(branches.condition, (*then)[i], (*otherwise)[i]));
    }
    return results;
  }

  const onnx::Model& model_;
  const Signature& signature_;
  Graph& graph_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const onnx::Function*> functions_;
  int forks_ = 0;
};

}  // namespace

void lower(const onnx::Model& model, const Signature& signature, Graph& graph) {
  Lowering(model, signature, graph).run();
  graph.loaded = {};
}

}  // namespace inloop::native
