#include "native/trees/forest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "core/text.hpp"
#include "native/trees/bottom_up.hpp"

namespace inloop::native::trees {
namespace {

constexpr std::int64_t most_targets = 1 << 20;
/// Filling in the weights that leaves lack may multiply their number by this, or bring it to `most_targets`.
constexpr std::size_t most_weight_growth = 64;
/// A layout may multiply the number of leaves by this, or bring the weights to `free_weights` for each tree.
constexpr std::size_t most_leaf_growth = 8;
constexpr std::size_t free_weights = 128;
constexpr std::size_t most_counted_splits = 1 << 30;

/// Of a leaf, or of all that lies below a split.
struct Summary {
  std::size_t depth = 0;
  std::size_t splits = 0;
  std::int64_t lowest_target = most_targets;
  std::int64_t highest_target = -1;
  std::int64_t fewest_weights = 0;
};

Summary join_subtrees(const Summary& a, const Summary& b) {
  return {1 + std::max(a.depth, b.depth), std::min(1 + a.splits + b.splits, most_counted_splits),
          std::min(a.lowest_target, b.lowest_target), std::max(a.highest_target, b.highest_target),
          std::min(a.fewest_weights, b.fewest_weights)};
}

std::vector<Summary> summarise_leaves(const Ensemble& ensemble) {
  std::vector<Summary> leaves(ensemble.leaves);
  for (const Weight& weight : ensemble.weights) {
    if (weight.target < 0 || weight.target >= ensemble.targets) {
      fail("a leaf has a weight for target ", weight.target, " of ", ensemble.targets);
    }
    if (std::isnan(weight.value)) fail("a leaf's weight is NaN");
    Summary& leaf = leaves[weight.leaf];
    leaf = {0, 0, std::min(leaf.lowest_target, weight.target), std::max(leaf.highest_target, weight.target),
            leaf.fewest_weights + 1};
  }
  return leaves;
}

template <class Real>
std::unique_ptr<Layout<Real>> fastest_layout(Trees<Real> trees, InstructionSet set) {
  const double linked = linked_cycles(trees);
  const double complete = complete_cycles(trees);
  if (auto swept = swept_layout(trees, set, std::min(linked, complete))) return swept;
  return complete < linked ? complete_layout(trees) : linked_layout(std::move(trees));
}

}  // namespace

template <class Real>
Forest<Real>::Forest(const Ensemble& ensemble, InstructionSet set)
    : targets_(static_cast<std::size_t>(ensemble.targets)),
      trees_(ensemble.roots.size()),
      aggregate_(ensemble.aggregate) {
  if (ensemble.targets < 1 || ensemble.targets > most_targets) fail("it has ", ensemble.targets, " targets");
  if (trees_ == 0) fail("it has no trees");
  Trees<Real> trees = {.splits = make_splits<Real>(ensemble), .leaves = ensemble.leaves};
  for (const Branch& branch : ensemble.branches) features_ = std::max<std::size_t>(features_, branch.feature + 1);

  const std::vector<Summary> leaves = summarise_leaves(ensemble);
  const std::vector<Summary> summaries = bottom_up<Summary>(
      ensemble.roots, trees.splits.size(), [&](Link split) { return trees.splits[split].next; },
      [&](Link leaf) { return leaves[leaf]; }, join_subtrees);
  if (std::ranges::any_of(summaries, [](const Summary& tree) { return tree.lowest_target < tree.highest_target; })) {
    width_ = targets_;
  }

  std::vector<std::vector<Tree>> by_target(targets_ / width_);
  always_scored_.resize(targets_);
  bool some_tree_scores_all = false;
  for (std::size_t i = 0; i < trees_; ++i) {
    const Summary& tree = summaries[i];
    if (tree.highest_target < 0) continue;
    by_target[width_ == 1 ? tree.lowest_target : 0].push_back({ensemble.roots[i], tree.depth, tree.splits});
    if (tree.fewest_weights > 0 && tree.lowest_target == tree.highest_target) always_scored_[tree.lowest_target] = true;
    some_tree_scores_all |= tree.fewest_weights == ensemble.targets;
  }
  if (some_tree_scores_all) always_scored_.assign(targets_, true);
  starts_ = {0};
  for (const std::vector<Tree>& series : by_target) {
    trees.trees.insert(trees.trees.end(), series.begin(), series.end());
    starts_.push_back(trees.trees.size());
    longest_series_ = std::max(longest_series_, series.size());
  }

  const std::size_t free_slots = free_weights * (trees_ + Layout<Real>::most_together) / width_;
  trees.most_slots = std::min(std::max(most_leaf_growth * ensemble.leaves, free_slots), most_counted_splits);
  layout_ = fastest_layout(std::move(trees), set);
  lay_out_weights(ensemble);
}

template <class Real>
void Forest<Real>::lay_out_weights(const Ensemble& ensemble) {
  if (ensemble.leaves * width_ > most_weight_growth * (ensemble.weights.size() + ensemble.leaves) + most_targets) {
    fail("its leaves each score too few of its ", targets_, " targets");
  }
  std::vector<Real> by_leaf(ensemble.leaves * width_, std::numeric_limits<Real>::quiet_NaN());
  for (const Weight& weight : ensemble.weights) {
    Real& entry = by_leaf[weight.leaf * width_ + (width_ == 1 ? 0 : static_cast<std::size_t>(weight.target))];
    if (!std::isnan(entry)) fail("a leaf has two weights for one target");
    entry = static_cast<Real>(weight.value);
  }
  if (sums()) std::ranges::replace_if(by_leaf, [](Real weight) { return std::isnan(weight); }, Real{0});
  const std::vector<std::uint32_t> leaves = std::move(layout_->leaves);
  weights_.reserve(leaves.size() * width_ + summed_together);
  for (const std::size_t leaf : leaves) {
    for (std::size_t i = 0; i < width_; ++i) weights_.push_back(by_leaf[leaf * width_ + i]);
  }
  weights_.resize(weights_.size() + summed_together);
}

template <class Real>
std::string Forest<Real>::describe() const {
  return text("forest of ", trees_, " ", layout_->name(), " trees");
}

template class Forest<float>;
template class Forest<double>;

}  // namespace inloop::native::trees
