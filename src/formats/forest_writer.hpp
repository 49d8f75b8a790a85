// Decision trees as a TreeEnsembleRegressor that adds their leaves. It is the one tree operator that every version of
// ONNX Runtime gets right, provided that it has no post-transform and no test of equality.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/categories.hpp"
#include "formats/ranks.hpp"
#include "formats/table_model.hpp"

namespace inloop::formats {

/// Where a feature's axis is cut: values under `threshold` lie below it, and with `inclusive` so does that value.
struct Edge {
  double threshold;
  bool inclusive = false;
};

/// The edges of a set of categories, given by their codes. A code stands for its number where `categories` are
/// recoded, and otherwise for the numbers from itself up to the next.
std::vector<Edge> category_edges(const std::vector<std::size_t>& codes, const Categories& categories);
/// For a library that drops a fraction also from a negative number, so that the code 0 starts above -1.
void truncate_towards_zero(std::vector<Edge>& edges);

class ForestWriter {
 public:
  /// With `ranks`, which has an entry for each feature, the trees test the ranks, and write() gives it the thresholds.
  ForestWriter(std::size_t features, std::size_t targets, Ranks* ranks = nullptr);

  /// Adds the tree whose `count` nodes the caller numbers from 0, the root. `describe(number)` is called for each node
  /// that can be reached, and calls split() or leaf().
  template <class Describe>
  void add_tree(std::size_t count, const Describe& describe) {
    start_tree(count);
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      current_ = pending_[i].position;
      describe(std::size_t{pending_[i].number});
    }
    finish_tree();
  }

  /// Leads to the node `first` below the first edge, to `second` from there to the next, and so on in turn.
  void split(std::int64_t feature, std::span<const Edge> edges, std::int64_t first, std::int64_t second,
             bool missing_is_first);
  void split(std::int64_t feature, Edge edge, std::int64_t first, std::int64_t second, bool missing_is_first) {
    split(feature, {&edge, 1}, first, second, missing_is_first);
  }
  /// May be called for several targets.
  void leaf(std::size_t target, float weight);

  /// float32[batch, targets]. Each sum is taken in the order of the trees.
  Value write(Builder& graph, const Value& x);

 private:
  struct WrittenNode {
    bool is_leaf = true;
    bool missing_is_true = false;
    Edge edge = {0};
    std::uint32_t feature = 0;
    std::uint32_t if_true = 0;
    std::uint32_t if_false = 0;
  };
  struct Pending {
    std::uint32_t number;
    std::uint32_t position;
  };
  /// A test of `value <= threshold` that is to become one of a rank.
  struct RankedTest {
    std::size_t node;
    std::uint32_t feature;
    double threshold;
  };

  void start_tree(std::size_t count);
  void finish_tree();
  void rank_thresholds();
  std::uint32_t add_node();
  std::uint32_t reach(std::int64_t number);

  std::size_t features_;
  std::size_t targets_;
  std::size_t trees_ = 0;
  Ranks* ranks_;
  std::vector<RankedTest> ranked_tests_;

  // The tree at hand.
  std::vector<WrittenNode> nodes_;
  std::vector<bool> reached_;
  std::vector<Pending> pending_;
  std::uint32_t current_ = 0;

  // The operator's lists, encoded.
  onnx::IntegerList node_trees_, node_ids_, node_features_, if_true_, if_false_, missing_;
  onnx::IntegerList leaf_trees_, leaf_nodes_, leaf_targets_;
  onnx::StringList node_modes_;
  std::vector<float> thresholds_, weights_;
};

}  // namespace inloop::formats
