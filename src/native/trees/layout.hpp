// The ways to find each tree's leaf. None branches on a test, since no predictor can learn the paths; and all find the
// same leaves, so the choice among them cannot change a result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inloop/options.hpp"
#include "native/trees/splits.hpp"

namespace inloop::native::trees {

struct Tree {
  Link root;
  std::size_t depth;
  /// With a shared one counted each time that it is reached. Saturates.
  std::size_t splits;
  /// Its place in Trees::trees.
  std::size_t number = 0;
};

/// Trees that are taken together cost as much as the largest of them, so those of like size should be.
inline std::vector<Tree> largest_first(std::vector<Tree> trees, std::size_t Tree::* size) {
  std::ranges::stable_sort(trees, std::greater(), size);
  return trees;
}

template <class Real>
struct Trees {
  std::vector<Split<Real>> splits;
  std::vector<Tree> trees;
  std::size_t leaves;
  /// A layout may repeat leaves, up to this many in all.
  std::size_t most_slots;
  /// From sort_splits().
  std::vector<std::uint32_t> sorted;
};

/// Removes the splits of one feature from the front of `rest`, which is a part of `trees.sorted`.
template <class Real>
std::span<const std::uint32_t> take_feature(const Trees<Real>& trees, std::span<const std::uint32_t>& rest) {
  const auto feature = [&](std::uint32_t split) { return trees.splits[split].column / columns_per_feature; };
  const std::span taken(rest.begin(), std::ranges::upper_bound(rest, feature(rest[0]), {}, feature));
  rest = rest.subspan(taken.size());
  return taken;
}

/// A layout numbers leaves in its own way, as slots.
template <class Real>
class Layout {
 public:
  /// Trees are taken in groups, whose size divides this.
  static constexpr std::size_t most_together = 32;

  virtual ~Layout() = default;

  virtual std::string name() const = 0;
  /// Completes one that was made only to be estimated.
  virtual void add_trees(const Trees<Real>& /*trees*/, InstructionSet /*set*/) {}
  /// Writes each tree's slot. There is room to the next multiple of `most_together`.
  virtual void find_slots(const Key<Real>* keys, std::uint32_t* slots) const = 0;

  /// The leaf in each slot; only needed until the weights are laid out.
  std::vector<std::uint32_t> leaves;
  /// The estimate that it was chosen by.
  double cycles = 0;
  /// For each tree, where its slot is written.
  std::vector<std::uint32_t> positions;

 protected:
  /// Returns the trees in the order of their slots.
  std::vector<Tree> reorder(const std::vector<Tree>& trees, std::size_t Tree::* size) {
    std::vector<Tree> sorted = largest_first(trees, size);
    positions.resize(sorted.size());
    for (std::uint32_t i = 0; i < sorted.size(); ++i) positions[sorted[i].number] = i;
    return sorted;
  }
};

// Estimates are in cycles for a row, and infinite where the trees do not suit the layout.

/// Suits any trees.
template <class Real>
double linked_cycles(const Trees<Real>& trees);
template <class Real>
std::unique_ptr<Layout<Real>> linked_layout(const Trees<Real>& trees);

/// For trees of little depth.
template <class Real>
double complete_cycles(const Trees<Real>& trees);
template <class Real>
std::unique_ptr<Layout<Real>> complete_layout(const Trees<Real>& trees);

/// For many trees of few leaves, which share thresholds as those grown from histograms do. Null unless it is estimated
/// to take under `cycles`.
template <class Real>
std::unique_ptr<Layout<Real>> swept_layout(const Trees<Real>& trees, InstructionSet set, double cycles);

/// For trees of up to 15 levels that are mostly full. Null without AVX-512.
std::unique_ptr<Layout<float>> paged_layout(const Trees<float>& trees, InstructionSet set);

}  // namespace inloop::native::trees
