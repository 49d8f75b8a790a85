// An ensemble made ready to score rows.
#include "native/trees/forest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <type_traits>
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
/// What a row on its own costs beside finding its leaves.
constexpr double cycles_per_row = 40;
constexpr double cycles_per_weight = 2;

/// Of a leaf, or of all that lies below a split.
struct Summary {
  std::size_t depth = 0;
  std::size_t splits = 0;
  std::int64_t lowest_target = most_targets;
  std::int64_t highest_target = -1;
};

Summary join_subtrees(const Summary& a, const Summary& b) {
  return {1 + std::max(a.depth, b.depth), std::min(1 + a.splits + b.splits, most_counted_splits),
          std::min(a.lowest_target, b.lowest_target), std::max(a.highest_target, b.highest_target)};
}

std::vector<Summary> summarise_leaves(const Ensemble& ensemble) {
  std::vector<Summary> leaves(ensemble.leaves);
  for (const Weight& weight : ensemble.weights) {
    if (weight.target < 0 || weight.target >= ensemble.targets) {
      fail("a leaf has a weight for target ", weight.target, " of ", ensemble.targets);
    }
    if (std::isnan(weight.value)) fail("a leaf's weight is NaN");
    Summary& leaf = leaves[weight.leaf];
    leaf = {0, 0, std::min(leaf.lowest_target, weight.target), std::max(leaf.highest_target, weight.target)};
  }
  return leaves;
}

template <class Real>
std::unique_ptr<Layout<Real>> fastest_layout(const Trees<Real>& trees, InstructionSet set) {
  const double linked = linked_cycles(trees);
  const double complete = complete_cycles(trees);
  double least = std::min(linked, complete);
  std::unique_ptr<Layout<Real>> layout;
  if constexpr (std::is_same_v<Real, float>) {
    auto paged = paged_layout(trees, set);
    if (paged && paged->cycles < least) {
      least = paged->cycles;
      layout = std::move(paged);
    }
  }
  if (auto swept = swept_layout(trees, set, least)) layout = std::move(swept);
  if (!layout) {
    layout = complete < linked ? complete_layout(trees) : linked_layout(trees);
    layout->cycles = least;
  }
  layout->add_trees(trees, set);
  return layout;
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
  for (std::size_t i = 0; i < trees_; ++i) {
    const Summary& tree = summaries[i];
    if (tree.highest_target < 0) continue;
    by_target[width_ == 1 ? tree.lowest_target : 0].push_back({ensemble.roots[i], tree.depth, tree.splits});
  }
  starts_ = {0};
  for (const std::vector<Tree>& series : by_target) {
    trees.trees.insert(trees.trees.end(), series.begin(), series.end());
    starts_.push_back(trees.trees.size());
  }

  const std::size_t free_slots = free_weights * (trees_ + Layout<Real>::most_together) / width_;
  trees.most_slots = std::min(std::max(most_leaf_growth * ensemble.leaves, free_slots), most_counted_splits);
  for (std::size_t i = 0; i < trees.trees.size(); ++i) trees.trees[i].number = i;
  trees.sorted = sort_splits(trees.splits);
  layout_ = fastest_layout(trees, set);
  are_in_order_ = std::ranges::is_sorted(layout_->positions);
  const std::vector<Real> by_leaf = weights_by_leaf(ensemble);
  lay_out_weights(by_leaf);
  if constexpr (std::is_same_v<Real, float>) {
    const double row_cycles = layout_->cycles + cycles_per_row + cycles_per_weight * static_cast<double>(trees_);
    if (sums()) many_rows_ = ManyRows::make(trees, {starts_, width_, by_leaf}, set, row_cycles);
  }
}

template <class Real>
std::vector<Real> Forest<Real>::weights_by_leaf(const Ensemble& ensemble) const {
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
  return by_leaf;
}

template <class Real>
void Forest<Real>::lay_out_weights(const std::vector<Real>& by_leaf) {
  const std::vector<std::uint32_t> leaves = std::move(layout_->leaves);
  weights_.reserve(leaves.size() * width_ + summed_together);
  for (const std::size_t leaf : leaves) {
    for (std::size_t i = 0; i < width_; ++i) weights_.push_back(by_leaf[leaf * width_ + i]);
  }
  weights_.resize(weights_.size() + summed_together);
}

template <class Real>
std::string Forest<Real>::describe() const {
  return text("forest of ", trees_, " ", layout_->name(), " trees", many_rows_ ? ", tables across lanes" : "");
}

template <class Real>
std::size_t Forest<Real>::scratch_keys() const {
  const std::size_t for_one = columns_per_feature * features_ + trees_ + Layout<Real>::most_together;
  return std::max(for_one, many_rows_ ? many_rows_->scratch_bytes() / sizeof(Key<Real>) : 0);
}

template <class Real>
void Forest<Real>::score_rows(const Real* rows, std::ptrdiff_t row_step, std::size_t count, Key<Real>* scratch,
                              Real* scores, std::ptrdiff_t score_step) const {
  const auto row = [&](std::size_t i) { return rows + static_cast<std::ptrdiff_t>(i) * row_step; };
  const auto scores_of = [&](std::size_t i) { return scores + static_cast<std::ptrdiff_t>(i) * score_step; };
  std::size_t done = 0;
  if constexpr (std::is_same_v<Real, float>) {
    while (const std::size_t block = many_rows_ ? many_rows_->rows_taken(count - done) : 0) {
      many_rows_->score(row(done), row_step, block, scratch, scores_of(done), score_step);
      done += block;
    }
    for (std::size_t i = 0; aggregate_ == Aggregate::average && i < done; ++i) {
      std::for_each_n(scores_of(i), targets_, [&](Real& sum) { sum /= static_cast<Real>(trees_); });
    }
  }
  for (; done < count; ++done) score(row(done), scratch, scores_of(done));
}

template class Forest<float>;
template class Forest<double>;

}  // namespace inloop::native::trees
