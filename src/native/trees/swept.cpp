// Trees whose tests have become comparisons of bytes. The kernel makes every test of a tree, but for 32 trees at once.
#include <algorithm>
#include <numeric>
#include <utility>

#include "native/kernels/trees.hpp"
#include "native/trees/layout.hpp"

namespace inloop::native::trees {
namespace {

constexpr std::size_t lanes = BranchLanes::lanes;
/// A leaf's number must fit in a byte.
constexpr std::size_t most_splits = 255;

/// For each block, the most splits that one of its trees has.
std::vector<std::uint32_t> block_lengths(const std::vector<Tree>& trees) {
  std::vector<std::uint32_t> lengths((trees.size() + lanes - 1) / lanes);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    lengths[i / lanes] = std::max(lengths[i / lanes], static_cast<std::uint32_t>(trees[i].splits));
  }
  return lengths;
}

/// A branch takes 4 cycles to come from the L2 cache, or else a cycle for each table of ranks.
double sweep_cycles(const std::vector<std::uint32_t>& blocks, std::size_t scales) {
  const auto tables = static_cast<double>(scales) / Sweep<std::uint32_t>::scales_per_table;
  return 12 * static_cast<double>(scales) +
         std::max(4.0, 2 + tables) * std::accumulate(blocks.begin(), blocks.end(), 0.0);
}

template <class Real>
class SweptLayout final : public Layout<Real> {
 public:
  using Scale = native::Scale<Key<Real>>;

  /// Puts each distinct test on a scale, or stops once there are too many scales.
  explicit SweptLayout(const Trees<Real>& trees)
      : order_(this->reorder(trees.trees, &Tree::splits)),
        blocks_(block_lengths(order_)),
        positions_(trees.splits.size()) {
    for (std::span<const std::uint32_t> rest = trees.sorted; !rest.empty() && fits();) {
      const std::span<const std::uint32_t> sorted = take_feature(trees, rest);
      for (std::size_t column = 0; column < columns_per_feature; ++column) add_column(trees, sorted, column);
    }
    this->cycles = sweep_cycles(blocks_, scales_.size());
  }

  bool fits() const { return scales_.size() <= Sweep<Key<Real>>::most_scales; }

  void add_trees(const Trees<Real>& trees, InstructionSet set) override {
    branches_.resize(std::accumulate(blocks_.begin(), blocks_.end(), std::size_t{0}));
    offsets_.resize(blocks_.size() * lanes);
    BranchLanes* block = branches_.data();
    for (std::size_t tree = 0; tree < trees.trees.size(); ++tree) {
      offsets_[tree] = static_cast<std::uint32_t>(this->leaves.size());
      add_subtree(trees, order_[tree].root, tree, block);
      if (tree % lanes == lanes - 1) block += blocks_[tree / lanes];
    }
    positions_ = std::vector<LanePosition>();
    order_ = std::vector<Tree>();
    sweep_ = {scales_, columns_.data(), blocks_, branches_.data(), offsets_.data()};
    kernel_ = sweep_kernel<Key<Real>>(set, scales_.size());
  }

  std::string name() const override { return "swept"; }
  void find_slots(const Key<Real>* keys, std::uint32_t* slots) const override { kernel_(sweep_, keys, slots); }

 private:
  struct LanePosition {
    std::int8_t scale;
    std::int8_t rank;
  };

  /// Takes those of a feature's `sorted` splits that read one of its columns.
  void add_column(const Trees<Real>& trees, std::span<const std::uint32_t> sorted, std::size_t which) {
    const Split<Real>* last = nullptr;
    std::size_t rank = 0;
    for (const std::uint32_t position : sorted) {
      const Split<Real>& split = trees.splits[position];
      if (split.column % columns_per_feature != which) continue;
      if (last == nullptr || split.threshold != last->threshold) {
        if (last == nullptr || ++rank == Scale::capacity) {
          add_scale(split.column);
          rank = 0;
        }
        scales_.back().rows[rank / Scale::side][rank % Scale::side] = split.threshold;
        if (rank % Scale::side == Scale::side - 1) scales_.back().last_of_row[rank / Scale::side] = split.threshold;
      }
      positions_[position] = {static_cast<std::int8_t>(scales_.size() - 1), static_cast<std::int8_t>(rank - 128)};
      last = &split;
    }
  }

  void add_scale(std::uint32_t column) {
    columns_.push_back(column);
    Scale& scale = scales_.emplace_back();
    std::ranges::fill(scale.last_of_row, greatest_key<Real>);
    for (auto& row : scale.rows) std::ranges::fill(row, greatest_key<Real>);
  }

  /// Fills the tree's lane from `branch` on, and returns where it stopped.
  BranchLanes* add_subtree(const Trees<Real>& trees, Link link, std::size_t tree, BranchLanes* branch) {
    if (is_leaf(link)) {
      this->leaves.push_back(static_cast<std::uint32_t>(~link));
      return branch;
    }
    const std::size_t lane = tree % lanes;
    const auto next_leaf = [&] { return static_cast<std::uint8_t>(this->leaves.size() - offsets_[tree]); };
    branch->scale[lane] = positions_[link].scale;
    branch->rank[lane] = positions_[link].rank;
    branch->first_leaf[lane] = next_leaf();
    BranchLanes* const right = add_subtree(trees, trees.splits[link].next[0], tree, branch + 1);
    branch->right_leaf[lane] = next_leaf();
    return add_subtree(trees, trees.splits[link].next[1], tree, right);
  }

  /// Until the trees are added.
  std::vector<Tree> order_;
  Sweep<Key<Real>> sweep_ = {};
  SweepKernel<Key<Real>> kernel_ = nullptr;
  std::vector<Scale> scales_;
  std::vector<std::uint32_t> columns_;
  std::vector<std::uint32_t> blocks_;
  std::vector<BranchLanes> branches_;
  std::vector<std::uint32_t> offsets_;
  /// Of each split, until the trees are added.
  std::vector<LanePosition> positions_;
};

}  // namespace

template <class Real>
std::unique_ptr<Layout<Real>> swept_layout(const Trees<Real>& trees, InstructionSet set, double cycles) {
  if (set == InstructionSet::portable) return nullptr;  // It has no byte shuffle.
  std::size_t slots = 0;
  for (const Tree& tree : trees.trees) {
    if (tree.splits > most_splits) return nullptr;
    slots += tree.splits + 1;
  }
  if (slots > trees.most_slots || sweep_cycles(block_lengths(largest_first(trees.trees, &Tree::splits)), 0) >= cycles) {
    return nullptr;
  }
  auto layout = std::make_unique<SweptLayout<Real>>(trees);
  if (!layout->fits() || layout->cycles >= cycles) return nullptr;
  return layout;
}

template std::unique_ptr<Layout<float>> swept_layout(const Trees<float>&, InstructionSet, double);
template std::unique_ptr<Layout<double>> swept_layout(const Trees<double>&, InstructionSet, double);

}  // namespace inloop::native::trees
