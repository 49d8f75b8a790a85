#include "native/trees/forest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "native/trees/bottom_up.hpp"

namespace inloop::native::trees {
namespace {

constexpr std::int64_t most_targets = 1 << 20;
/// Filling in the weights that leaves lack may multiply their number by this, or bring it to `most_targets`.
constexpr std::size_t most_weight_growth = 64;
/// Padding may multiply the number of splits by this, or bring it to `free_entries` for each tree.
constexpr std::size_t most_padding_growth = 8;
constexpr std::size_t free_entries = 128;
constexpr std::size_t most_complete_depth = 16;

/// Of a leaf, or of all that lies below a split.
struct Summary {
  std::size_t depth = 0;
  std::int64_t lowest_target = most_targets;
  std::int64_t highest_target = -1;
  std::int64_t fewest_weights = 0;
};

Summary join_subtrees(const Summary& a, const Summary& b) {
  return {1 + std::max(a.depth, b.depth), std::min(a.lowest_target, b.lowest_target),
          std::max(a.highest_target, b.highest_target), std::min(a.fewest_weights, b.fewest_weights)};
}

std::vector<Summary> summarise_leaves(const Ensemble& ensemble) {
  std::vector<Summary> leaves(ensemble.leaves);
  for (const Weight& weight : ensemble.weights) {
    if (weight.target < 0 || weight.target >= ensemble.targets) {
      fail("a leaf has a weight for target ", weight.target, " of ", ensemble.targets);
    }
    if (std::isnan(weight.value)) fail("a leaf's weight is NaN");
    Summary& leaf = leaves[weight.leaf];
    leaf = {0, std::min(leaf.lowest_target, weight.target), std::max(leaf.highest_target, weight.target),
            leaf.fewest_weights + 1};
  }
  return leaves;
}

}  // namespace

template <class Real>
Forest<Real>::Forest(const Ensemble& ensemble)
    : targets_(static_cast<std::size_t>(ensemble.targets)),
      trees_(ensemble.roots.size()),
      aggregate_(ensemble.aggregate),
      splits_(make_splits<Real>(ensemble)) {
  if (ensemble.targets < 1 || ensemble.targets > most_targets) fail("it has ", ensemble.targets, " targets");
  if (trees_ == 0) fail("it has no trees");
  for (const Branch& branch : ensemble.branches) features_ = std::max<std::size_t>(features_, branch.feature + 1);

  const std::vector<Summary> leaves = summarise_leaves(ensemble);
  const std::vector<Summary> trees = bottom_up<Summary>(
      ensemble.roots, splits_.size(), [&](Link split) { return splits_[split].next; },
      [&](Link leaf) { return leaves[leaf]; }, join_subtrees);
  if (std::ranges::any_of(trees, [](const Summary& tree) { return tree.lowest_target < tree.highest_target; })) {
    width_ = targets_;
  }
  lay_out_weights(ensemble);

  std::vector<std::vector<std::size_t>> members(targets_ / width_);
  always_scored_.resize(targets_);
  bool some_tree_scores_all = false;
  for (std::size_t i = 0; i < trees_; ++i) {
    const Summary& tree = trees[i];
    if (tree.highest_target < 0) continue;
    members[width_ == 1 ? tree.lowest_target : 0].push_back(i);
    if (tree.fewest_weights > 0 && tree.lowest_target == tree.highest_target) always_scored_[tree.lowest_target] = true;
    some_tree_scores_all |= tree.fewest_weights == ensemble.targets;
  }
  if (some_tree_scores_all) always_scored_.assign(targets_, true);

  std::vector<std::size_t> depths;
  for (const std::vector<std::size_t>& series : members) {
    series_.push_back({series_.size(), roots_.size(), roots_.size() + series.size()});
    for (const std::size_t tree : series) {
      roots_.push_back(ensemble.roots[tree]);
      depths.push_back(trees[tree].depth);
    }
  }
  complete_if_compact(depths, ~static_cast<Link>(ensemble.leaves));
}

/// Adds a last leaf, which has no weights.
template <class Real>
void Forest<Real>::lay_out_weights(const Ensemble& ensemble) {
  const std::size_t count = (ensemble.leaves + 1) * width_;
  if (count > most_weight_growth * (ensemble.weights.size() + ensemble.leaves) + most_targets) {
    fail("its leaves each score too few of its ", targets_, " targets");
  }
  weights_.assign(count, std::numeric_limits<Real>::quiet_NaN());
  for (const Weight& weight : ensemble.weights) {
    Real& slot = weights_[weight.leaf * width_ + (width_ == 1 ? 0 : static_cast<std::size_t>(weight.target))];
    if (!std::isnan(slot)) fail("a leaf has two weights for one target");
    slot = static_cast<Real>(weight.value);
  }
  if (aggregate_ == Aggregate::sum || aggregate_ == Aggregate::average) {
    std::ranges::replace_if(weights_, [](Real weight) { return std::isnan(weight); }, Real{0});
  }
}

template <class Real>
void Forest<Real>::complete_if_compact(const std::vector<std::size_t>& depths, Link empty) {
  const auto group_depth = [&](const Series& series, std::size_t first) {
    return *std::max_element(depths.data() + first, depths.data() + std::min(first + lanes, series.end));
  };
  if (columns_per_feature * features_ > std::numeric_limits<std::uint16_t>::max()) return;
  std::size_t entries = 0;
  for (const Series& series : series_) {
    for (std::size_t first = series.first; first < series.end; first += lanes) {
      const std::size_t depth = group_depth(series, first);
      if (depth > most_complete_depth) return;
      entries += lanes << depth;
    }
  }
  const bool is_free = entries * width_ <= free_entries * (roots_.size() + lanes);
  if (entries == 0 || (!is_free && entries > most_padding_growth * std::min(splits_.size(), weights_.size() / width_)))
    return;

  std::vector<Real> weights;
  weights.reserve(entries * width_);
  thresholds_.reserve(entries);
  columns_.reserve(entries);
  thresholds_.resize(lanes);  // The first heap's unused entries.
  columns_.resize(lanes);
  for (Series& series : series_) {
    const std::size_t first_group = groups_.size();
    for (std::size_t first = series.first; first < series.end; first += lanes) {
      std::vector<Link> roots(roots_.data() + first, roots_.data() + std::min(first + lanes, series.end));
      roots.resize(lanes, empty);
      add_group(std::move(roots), group_depth(series, first), weights);
    }
    series = {series.target, first_group, groups_.size()};
  }
  weights_ = std::move(weights);
  roots_ = std::vector<Link>();
  splits_ = std::vector<Split<Real>>();
}

template <class Real>
void Forest<Real>::add_group(std::vector<Link> level, std::size_t depth, std::vector<Real>& weights) {
  groups_.push_back({thresholds_.size() - lanes, weights.size() / width_ - (lanes << depth), depth});
  for (; depth > 0; --depth) {
    std::vector<Link> next;
    next.reserve(2 * level.size());
    for (const Link link : level) {
      const Split<Real> split = is_leaf(link) ? Split<Real>{greatest_key<Real>, 0, {link, link}} : splits_[link];
      thresholds_.push_back(split.threshold);
      columns_.push_back(static_cast<std::uint16_t>(split.column));
      next.insert(next.end(), split.next.begin(), split.next.end());
    }
    level = std::move(next);
  }
  for (const Link leaf : level) {
    const Real* const first = weights_.data() + static_cast<std::size_t>(~leaf) * width_;
    weights.insert(weights.end(), first, first + width_);
  }
}

template class Forest<float>;
template class Forest<double>;

}  // namespace inloop::native::trees
