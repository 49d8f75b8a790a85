// Writing decision trees as a TreeEnsembleRegressor.
#include "formats/forest_writer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "formats/limits.hpp"

namespace inloop::formats {

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Adds the edges of the values from `from` up to `to`, which must not lie below those that `edges` has.
void add_interval(std::vector<Edge>& edges, Edge from, Edge to) {
  if (!edges.empty() && edges.back().threshold == from.threshold && edges.back().inclusive == from.inclusive) {
    edges.back() = to;
  } else {
    edges.insert(edges.end(), {from, to});
  }
}

/// The edge of a float32 threshold that cuts the values of float32 in the same place.
Edge in_float32(Edge edge) {
  const auto nearest = static_cast<float>(edge.threshold);
  return {nearest, nearest == edge.threshold ? edge.inclusive : nearest < edge.threshold};
}

}  // namespace

std::vector<Edge> category_edges(const std::vector<std::size_t>& codes, const Categories& categories) {
  std::vector<double> members;
  for (const std::size_t code : codes) {
    if (!categories.is_recoded()) members.push_back(static_cast<double>(code));
    if (categories.is_recoded()) std::ranges::copy(categories.spellings(code), std::back_inserter(members));
  }
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  std::vector<Edge> edges;
  for (const double member : members) {
    add_interval(edges, {member}, categories.is_recoded() ? Edge{member, true} : Edge{member + 1});
  }
  // With no member, every number lies below this.
  if (edges.empty()) edges.push_back({infinity, true});
  return edges;
}

void truncate_towards_zero(std::vector<Edge>& edges) {
  if (edges[0].threshold == 0) edges[0] = {-1, true};
}

ForestWriter::ForestWriter(std::size_t features, std::size_t targets, Ranks* ranks)
    : features_(features), targets_(targets), ranks_(ranks) {
  if (targets == 0 || targets > limits::columns) {
    fail("the model has ", targets, " classes or targets; there must be from 1 to ", limits::columns);
  }
}

void ForestWriter::start_tree(std::size_t count) {
  if (count > limits::nodes) fail("a tree has more than the limit of ", limits::nodes, " nodes");
  nodes_.clear();
  pending_.clear();
  reached_.assign(count, false);
  reach(0);
}

std::uint32_t ForestWriter::add_node() {
  if (thresholds_.size() + nodes_.size() >= limits::nodes) {
    fail("the trees have more than the limit of ", limits::nodes, " nodes");
  }
  nodes_.emplace_back();
  return static_cast<std::uint32_t>(nodes_.size() - 1);
}

std::uint32_t ForestWriter::reach(std::int64_t number) {
  if (number < 0 || number >= std::ssize(reached_)) fail("tree ", trees_, " has no node ", number);
  if (reached_[number]) fail("tree ", trees_, " has a cycle, or two ways to its node ", number);
  reached_[number] = true;
  pending_.push_back({static_cast<std::uint32_t>(number), add_node()});
  return pending_.back().position;
}

/// Several edges become a chain of tests, since ONNX Runtime lets nodes share a child only as their true side.
void ForestWriter::split(std::int64_t feature, std::span<const Edge> edges, std::int64_t first, std::int64_t second,
                         bool missing_is_first) {
  if (feature < 0 || static_cast<std::size_t>(feature) >= features_) {
    fail("tree ", trees_, " reads variable ", feature, " of ", features_);
  }
  auto next_test = static_cast<std::uint32_t>(nodes_.size());
  for (std::size_t i = 1; i < edges.size(); ++i) add_node();
  const std::uint32_t sides[] = {reach(first), reach(second)};
  std::uint32_t test = current_;
  for (std::size_t i = 0; i < edges.size(); ++i, test = next_test++) {
    nodes_[test] = {.is_leaf = false,
                    .missing_is_true = missing_is_first == (i % 2 == 0),
                    .edge = edges[i],
                    .feature = static_cast<std::uint32_t>(feature),
                    .if_true = sides[i % 2],
                    .if_false = i + 1 < edges.size() ? next_test : sides[(i + 1) % 2]};
  }
}

void ForestWriter::leaf(std::size_t target, float weight) {
  if (target >= targets_) fail("tree ", trees_, " scores class or target ", target, " of ", targets_);
  if (std::isnan(weight)) fail("a leaf of tree ", trees_, " is NaN");
  leaf_trees_.push_back(static_cast<std::int64_t>(trees_));
  leaf_nodes_.push_back(current_);
  leaf_targets_.push_back(static_cast<std::int64_t>(target));
  weights_.push_back(weight);
}

void ForestWriter::finish_tree() {
  for (std::int64_t id = 0; id < std::ssize(nodes_); ++id) {
    const WrittenNode& node = nodes_[id];
    node_trees_.push_back(static_cast<std::int64_t>(trees_));
    node_ids_.push_back(id);
    node_features_.push_back(node.feature);
    if_true_.push_back(node.if_true);
    if_false_.push_back(node.if_false);
    missing_.push_back(node.missing_is_true ? 1 : 0);
    Edge edge = in_float32(node.edge);
    if (!node.is_leaf && ranks_ && (*ranks_)[node.feature].is_ranked) {
      const auto [threshold, inclusive] = node.edge;
      if (std::isnan(threshold)) fail("a threshold of tree ", trees_, " is NaN");
      ranked_tests_.push_back(
          {thresholds_.size(), node.feature, inclusive ? threshold : std::nextafter(threshold, -infinity)});
      edge.inclusive = true;
    }
    node_modes_.push_back(node.is_leaf ? "LEAF" : edge.inclusive ? "BRANCH_LEQ" : "BRANCH_LT");
    thresholds_.push_back(static_cast<float>(edge.threshold));
  }
  ++trees_;
}

void ForestWriter::rank_thresholds() {
  for (const RankedTest& test : ranked_tests_) (*ranks_)[test.feature].thresholds.push_back(test.threshold);
  for (Ranking& ranking : *ranks_) {
    std::vector<double>& all = ranking.thresholds;
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    all.shrink_to_fit();
  }
  for (const RankedTest& test : ranked_tests_) {
    const std::vector<double>& all = (*ranks_)[test.feature].thresholds;
    thresholds_[test.node] = static_cast<float>(std::ranges::lower_bound(all, test.threshold) - all.begin());
  }
}

Value ForestWriter::write(Builder& graph, const Value& x) {
  if (trees_ == 0) fail("the model has no trees");
  if (ranks_) rank_thresholds();
  return graph.op("ai.onnx.ml.TreeEnsembleRegressor", {x},
                  Attributes()
                      .integer("n_targets", static_cast<std::int64_t>(targets_))
                      .list("nodes_treeids", node_trees_)
                      .list("nodes_nodeids", node_ids_)
                      .list("nodes_featureids", node_features_)
                      .list("nodes_modes", node_modes_)
                      .reals("nodes_values", thresholds_)
                      .list("nodes_truenodeids", if_true_)
                      .list("nodes_falsenodeids", if_false_)
                      .list("nodes_missing_value_tracks_true", missing_)
                      .list("target_treeids", leaf_trees_)
                      .list("target_nodeids", leaf_nodes_)
                      .list("target_ids", leaf_targets_)
                      .reals("target_weights", weights_));
}

}  // namespace inloop::formats
