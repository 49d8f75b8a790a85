// The attributes of the tree operators.
#include "native/trees/read.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>

namespace inloop::native::trees {
namespace {

using Kind = onnx::Attribute::Kind;
using Integers = std::span<const std::int64_t>;

/// In the order of Mode.
constexpr std::array<std::string_view, 6> mode_names = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                        "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};

/// Reads lists that have one length: that of the first.
class ParallelLists {
 public:
  ParallelLists(NodeReader& node, const std::string& first) : node_(node), size_(any_integers(first).size()) {}

  std::size_t size() const { return size_; }
  Integers integers(const std::string& name) const { return checked(any_integers(name), name); }
  /// May be empty.
  Integers optional_integers(const std::string& name) const {
    return any_integers(name).empty() ? Integers() : integers(name);
  }

  template <class List>
  List checked(List list, const std::string& name) const {
    if (list.size() != size_) fail(quote(name), " has ", list.size(), " entries, expected ", size_);
    return list;
  }

 private:
  Integers any_integers(const std::string& name) const {
    const onnx::Attribute* found = node_.attribute(name, Kind::integers);
    return found != nullptr ? Integers(found->integers) : Integers();
  }

  NodeReader& node_;
  std::size_t size_;
};

std::vector<double> tensor_values(NodeReader& node, const std::string& name) {
  const Tensor tensor = node.tensor(name);
  return tensor ? constant_values(tensor) : std::vector<double>();
}

/// Finds a node's position from the numbers that the file gives it.
class NodeIndex {
 public:
  NodeIndex(Integers trees, Integers ids) {
    entries_.reserve(trees.size());
    for (std::size_t i = 0; i < trees.size(); ++i) entries_.push_back({{trees[i], ids[i]}, i});
    if (!std::ranges::is_sorted(entries_)) std::ranges::sort(entries_);
    const auto twice = std::ranges::adjacent_find(entries_, {}, &Entry::first);
    if (twice != entries_.end()) fail("tree ", twice->first[0], " has node ", twice->first[1], " twice");
  }

  /// Quick for nodes of the last tree asked for, if it numbers them from 0 as exporters do.
  std::size_t find(std::int64_t tree, std::int64_t id) {
    const std::array key = {tree, id};
    std::size_t entry = tree_start_ + static_cast<std::size_t>(id);
    if (entry >= entries_.size() || entries_[entry].first != key) {
      entry = static_cast<std::size_t>(std::ranges::lower_bound(entries_, key, {}, &Entry::first) - entries_.begin());
      if (entry == entries_.size() || entries_[entry].first != key) fail("tree ", tree, " has no node ", id);
      tree_start_ = entry - static_cast<std::size_t>(id);
    }
    return entries_[entry].second;
  }

  std::size_t count_trees() const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      count += i == 0 || entries_[i].first[0] != entries_[i - 1].first[0] ? 1 : 0;
    }
    return count;
  }

 private:
  using Entry = std::pair<std::array<std::int64_t, 2>, std::size_t>;

  std::vector<Entry> entries_;
  std::size_t tree_start_ = 0;
};

Mode mode_named(std::string_view name) {
  const auto* const found = std::ranges::find(mode_names, name);
  if (found == mode_names.end()) fail("the mode ", quote(name), " is not supported");
  return static_cast<Mode>(found - mode_names.begin());
}

/// Cuts a list at each NaN.
std::vector<std::vector<double>> sets_of(const std::vector<double>& members) {
  std::vector<std::vector<double>> sets(1);
  for (const double member : members) {
    if (std::isnan(member)) {
      sets.emplace_back();
    } else {
      sets.back().push_back(member);
    }
  }
  if (sets.back().empty()) sets.pop_back();
  return sets;
}

}  // namespace

std::vector<double> read_numbers(NodeReader& node, const std::string& name) {
  const std::vector<float> floats = node.reals(name);
  std::vector<double> precise = tensor_values(node, name + "_as_tensor");
  if (!floats.empty() && !precise.empty()) fail(quote(name), " is given both as a list and as a tensor");
  return floats.empty() ? std::move(precise) : std::vector<double>(floats.begin(), floats.end());
}

Ensemble read_node_lists(NodeReader& node, const std::string& prefix) {
  node.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  const ParallelLists nodes(node, "nodes_treeids");
  const Integers trees = nodes.integers("nodes_treeids");
  const Integers features = nodes.integers("nodes_featureids");
  const Integers if_true = nodes.integers("nodes_truenodeids");
  const Integers if_false = nodes.integers("nodes_falsenodeids");
  const Integers missing = nodes.optional_integers("nodes_missing_value_tracks_true");
  const std::vector<double> thresholds = nodes.checked(read_numbers(node, "nodes_values"), "nodes_values");
  const onnx::Attribute* const given_modes = node.attribute("nodes_modes", Kind::strings);
  if (given_modes == nullptr) fail("the attribute \"nodes_modes\" is missing");
  const auto modes = nodes.checked(std::span(given_modes->strings), "nodes_modes");
  NodeIndex index(trees, nodes.integers("nodes_nodeids"));

  Ensemble ensemble;
  std::vector<Link> links(nodes.size());
  Link branches = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    links[i] = modes[i] == "LEAF" ? ~static_cast<Link>(ensemble.leaves++) : branches++;
    if (i == 0 || trees[i] != trees[i - 1]) ensemble.roots.push_back(links[i]);
  }
  if (ensemble.roots.size() != index.count_trees()) fail("the nodes of a tree are not listed together");
  ensemble.branches.reserve(branches);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (is_leaf(links[i])) continue;
    ensemble.branches.push_back({thresholds[i], features[i], links[index.find(trees[i], if_true[i])],
                                 links[index.find(trees[i], if_false[i])], mode_named(modes[i]),
                                 !missing.empty() && missing[i] == 1});
  }

  const ParallelLists weights(node, prefix + "_treeids");
  const Integers weight_trees = weights.integers(prefix + "_treeids");
  const Integers weight_nodes = weights.integers(prefix + "_nodeids");
  const Integers targets = weights.integers(prefix + "_ids");
  const std::vector<double> values = weights.checked(read_numbers(node, prefix + "_weights"), prefix + "_weights");
  ensemble.weights.reserve(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Link link = links[index.find(weight_trees[i], weight_nodes[i])];
    if (!is_leaf(link)) fail("node ", weight_nodes[i], " of tree ", weight_trees[i], " has a weight but is not a leaf");
    ensemble.weights.push_back({static_cast<std::size_t>(~link), targets[i], values[i]});
  }
  return ensemble;
}

Ensemble read_branch_lists(NodeReader& node) {
  node.ignore({"nodes_hitrates"});
  Ensemble ensemble;
  const ParallelLists leaves(node, "leaf_targetids");
  const Integers targets = leaves.integers("leaf_targetids");
  const std::vector<double> values = leaves.checked(tensor_values(node, "leaf_weights"), "leaf_weights");
  ensemble.leaves = leaves.size();
  for (std::size_t i = 0; i < leaves.size(); ++i) ensemble.weights.push_back({i, targets[i], values[i]});

  const ParallelLists nodes(node, "nodes_featureids");
  const auto link = [&](std::int64_t position, bool leaf) {
    if (position < 0 || static_cast<std::size_t>(position) >= (leaf ? leaves : nodes).size()) {
      fail("there is no ", leaf ? "leaf " : "branch ", position);
    }
    return static_cast<Link>(leaf ? ~position : position);
  };
  const Integers features = nodes.integers("nodes_featureids");
  const Integers if_true = nodes.integers("nodes_truenodeids");
  const Integers true_is_leaf = nodes.integers("nodes_trueleafs");
  const Integers if_false = nodes.integers("nodes_falsenodeids");
  const Integers false_is_leaf = nodes.integers("nodes_falseleafs");
  const Integers missing = nodes.optional_integers("nodes_missing_value_tracks_true");
  const std::vector<double> thresholds = nodes.checked(tensor_values(node, "nodes_splits"), "nodes_splits");
  const onnx::Attribute* const given_modes = node.attribute("nodes_modes", Kind::tensor);
  if (given_modes == nullptr || !given_modes->tensor || given_modes->tensor->type != ElementType::uint8) {
    fail("\"nodes_modes\" must be a uint8 tensor");
  }
  const std::string_view modes = nodes.checked(given_modes->tensor->bytes, "nodes_modes");
  std::uint32_t sets = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto mode = static_cast<Mode>(modes[i]);
    if (mode > Mode::member) fail("the mode ", static_cast<int>(mode), " is not supported");
    ensemble.branches.push_back({thresholds[i], features[i], link(if_true[i], true_is_leaf[i] != 0),
                                 link(if_false[i], false_is_leaf[i] != 0), mode, !missing.empty() && missing[i] != 0,
                                 mode == Mode::member ? sets++ : 0});
  }
  ensemble.sets = sets_of(tensor_values(node, "membership_values"));
  if (ensemble.sets.size() != sets) fail("\"membership_values\" has ", ensemble.sets.size(), " sets, expected ", sets);
  for (const std::int64_t root : node.integers("tree_roots")) ensemble.roots.push_back(link(root, false));
  return ensemble;
}

}  // namespace inloop::native::trees
