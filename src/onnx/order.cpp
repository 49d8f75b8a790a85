// Checking how a model's nodes are connected.
#include "onnx/order.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "core/text.hpp"

namespace inloop::onnx {
namespace {

using Names = std::vector<std::string>;

Names sort_graph(Graph& graph);

/// The names that one graph or function defines.
class Scope {
 public:
  /// An input or a constant. `name` outlives the scope.
  void give(const std::string& name) { define(name, given); }
  /// A result of the whole graph.
  void need(const std::string& name) {
    if (!producers_.contains(name)) outer_.push_back(name);
  }

  void add(const std::vector<Node>& nodes) {
    producers_.reserve(producers_.size() + nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const std::string& name : nodes[i].outputs) define(name, i);
    }
    for (const Node& node : nodes) {
      first_read_.push_back(reads_.size());
      for (const std::string& name : node.inputs) read(name);
      for (const Attribute& attribute : node.attributes) {
        if (!attribute.graph) continue;
        // The reader has just made this graph, and nothing else has seen it.
        for (const std::string& name : sort_graph(const_cast<Graph&>(*attribute.graph))) read(name);
      }
    }
    first_read_.push_back(reads_.size());
  }

  /// Sorts the nodes that were added. Returns the names that are read from an enclosing graph.
  Names finish(std::vector<Node>& nodes) {
    const std::vector<std::size_t> order = depth_first_order(nodes);
    if (!std::ranges::is_sorted(order)) {
      std::vector<Node> sorted;
      sorted.reserve(nodes.size());
      for (const std::size_t i : order) sorted.push_back(std::move(nodes[i]));
      nodes = std::move(sorted);
    }
    return std::move(outer_);
  }

 private:
  static constexpr std::size_t given = SIZE_MAX;

  void define(const std::string& name, std::size_t producer) {
    if (!name.empty() && !producers_.emplace(name, producer).second) fail("the graph defines ", quote(name), " twice");
  }

  void read(const std::string& name) {
    if (name.empty()) return;
    const auto found = producers_.find(name);
    if (found == producers_.end()) {
      outer_.push_back(name);
    } else if (found->second != given) {
      reads_.push_back(found->second);
    }
  }

  // With a stack of its own, since a chain of nodes may be longer than the thread's stack allows.
  std::vector<std::size_t> depth_first_order(const std::vector<Node>& nodes) const {
    enum class State : std::uint8_t { unseen, open, placed };
    std::vector<State> states(nodes.size(), State::unseen);
    std::vector<std::size_t> next_read = first_read_;
    std::vector<std::size_t> order;
    std::vector<std::size_t> stack;
    const auto visit = [&](std::size_t i) {
      if (states[i] == State::open) {
        fail("the graph has a cycle: the ", quote(nodes[i].op_type), " node that computes ",
             join(nodes[i].outputs, quote), " depends on its own result");
      }
      if (states[i] == State::placed) return;
      states[i] = State::open;
      stack.push_back(i);
    };
    for (std::size_t root = 0; root < nodes.size(); ++root) {
      visit(root);
      while (!stack.empty()) {
        const std::size_t i = stack.back();
        if (next_read[i] < first_read_[i + 1]) {
          visit(reads_[next_read[i]++]);
        } else {
          states[i] = State::placed;
          order.push_back(i);
          stack.pop_back();
        }
      }
    }
    return order;
  }

  std::unordered_map<std::string_view, std::size_t> producers_;
  std::vector<std::size_t> reads_;       ///< The nodes that each node reads, one list after another.
  std::vector<std::size_t> first_read_;  ///< Where each node's list starts.
  Names outer_;
};

/// Of constants with one name the last counts, as in ONNX Runtime.
void drop_shadowed(Graph& graph) {
  std::unordered_set<std::string> names;
  std::ranges::reverse(graph.initializers);
  std::erase_if(graph.initializers, [&](const Tensor& tensor) { return !names.insert(tensor.name).second; });
  std::ranges::reverse(graph.initializers);
  std::erase_if(graph.inputs, [&](const ValueInfo& input) { return names.contains(input.name); });
}

Names sort_graph(Graph& graph) {
  drop_shadowed(graph);
  Scope scope;
  for (const Tensor& tensor : graph.initializers) scope.give(tensor.name);
  for (const ValueInfo& input : graph.inputs) scope.give(input.name);
  scope.add(graph.nodes);
  for (const ValueInfo& output : graph.outputs) scope.need(output.name);
  return scope.finish(graph.nodes);
}

}  // namespace

void sort_nodes(Model& model) {
  const Names undefined = sort_graph(model.graph);
  if (!undefined.empty()) {
    fail("the graph uses ", quote(undefined.front()), ", which is not an input, a constant or the result of a node");
  }
  for (Function& function : model.functions) {
    Scope scope;
    for (const std::string& name : function.inputs) scope.give(name);
    scope.add(function.nodes);
    // A name that a function never defines matters only if it is called, which the engines find.
    scope.finish(function.nodes);
  }
}

}  // namespace inloop::onnx
