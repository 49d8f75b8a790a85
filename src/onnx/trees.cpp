// Looking for cycles in a tree ensemble.
#include "onnx/trees.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.hpp"

namespace inloop::onnx {
namespace {

/// A node's tree, and its number there.
using Id = std::array<std::int64_t, 2>;

struct Edge {
  Id from;
  Id to;
};

/// TreeEnsemble numbers its branches by position; the older operators give every node a tree and a number.
template <class Use>
void for_each_edge(const Node& node, const Use& use) {
  const bool by_position = node.op_type == "TreeEnsemble";
  const auto& trees = attribute_or_empty(node, "nodes_treeids").integers;
  const auto& ids = attribute_or_empty(node, "nodes_nodeids").integers;
  const auto& modes = attribute_or_empty(node, "nodes_modes").strings;
  for (const std::string side : {"nodes_true", "nodes_false"}) {
    const auto& children = attribute_or_empty(node, side + "nodeids").integers;
    const auto& is_leaf = attribute_or_empty(node, side + "leafs").integers;
    const std::size_t count = by_position ? is_leaf.size() : std::min({trees.size(), ids.size(), modes.size()});
    for (std::size_t i = 0; i < std::min(count, children.size()); ++i) {
      if (by_position && is_leaf[i] == 0) use(Edge{{0, static_cast<std::int64_t>(i)}, {0, children[i]}});
      if (!by_position && modes[i] != "LEAF") use(Edge{{trees[i], ids[i]}, {trees[i], children[i]}});
    }
  }
}

}  // namespace

void check_trees(const Node& node) {
  if (node.domain != "ai.onnx.ml" || !node.op_type.starts_with("TreeEnsemble")) return;
  // Exporters number children after their parents, which rules out a cycle.
  bool ascending = true;
  for_each_edge(node, [&](const Edge& edge) { ascending = ascending && edge.from < edge.to; });
  if (ascending) return;

  struct Vertex {
    std::size_t parents = 0;
    std::vector<Vertex*> children;
  };
  std::map<Id, Vertex> vertices;
  for_each_edge(node,
                [&](const Edge& edge) { ++vertices[edge.from].children.emplace_back(&vertices[edge.to])->parents; });
  std::vector<Vertex*> freed;
  for (auto& [id, vertex] : vertices) {
    if (vertex.parents == 0) freed.push_back(&vertex);
  }
  for (std::size_t i = 0; i < freed.size(); ++i) {
    for (Vertex* const child : freed[i]->children) {
      if (--child->parents == 0) freed.push_back(child);
    }
  }
  if (freed.size() != vertices.size()) fail("a tree of a ", quote(node.op_type), " node has a cycle");
}

}  // namespace inloop::onnx
