// Trees padded to their full depth, so that they need no links, and walked several at once in scalar registers.
#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "core/storage.hpp"
#include "native/trees/layout.hpp"

namespace inloop::native::trees {
namespace {

/// Trees in a group: about as many as there are registers.
constexpr std::size_t lanes = 8;
constexpr std::size_t most_depth = 16;
constexpr double cycles_per_step = 2.7;

std::span<const Tree> group_at(const std::vector<Tree>& trees, std::size_t first) {
  return std::span(trees).subspan(first, std::min(lanes, trees.size() - first));
}

std::size_t depth_of(std::span<const Tree> group) { return std::ranges::max(group, {}, &Tree::depth).depth; }

/// A group is one heap, whose roots are entries `lanes` to `2 * lanes - 1`; entry i leads to 2i or 2i + 1. The upper
/// levels of its trees so share cache lines.
template <class Real>
class CompleteLayout final : public Layout<Real> {
 public:
  explicit CompleteLayout(const Trees<Real>& trees) {
    std::vector<PaddedSplit> nodes;
    const auto sorted = this->reorder(trees.trees, &Tree::depth);
    for (std::size_t first = 0; first < trees.trees.size(); first += lanes) {
      add_group(group_at(sorted, first), trees.splits, nodes);
    }
    nodes_.reserve(nodes.size() * sizeof(PaddedSplit));
    std::ranges::copy(nodes, reinterpret_cast<PaddedSplit*>(nodes_.data()));
  }

  std::string name() const override { return "complete"; }

  void find_slots(const Key<Real>* keys, std::uint32_t* slots) const override {
    const auto* heap = reinterpret_cast<const PaddedSplit*>(nodes_.data());
    std::size_t first_slot = 0;
    for (const std::size_t depth : depths_) {
      std::array<std::size_t, lanes> entries;
      for (std::size_t lane = 0; lane < lanes; ++lane) entries[lane] = lanes + lane;
      const auto descend = [&](std::size_t entry) {
        return 2 * entry + (keys[heap[entry].column] > heap[entry].threshold ? 1 : 0);
      };
      std::size_t level = depth;
      for (; level > 3; --level) {
#pragma GCC unroll 8
        for (std::size_t& entry : entries) {
          __builtin_prefetch(heap + 8 * entry);  // One cache line holds all that it can lead to three levels down.
          entry = descend(entry);
        }
      }
      for (; level > 0; --level) {
#pragma GCC unroll 8
        for (std::size_t& entry : entries) entry = descend(entry);
      }
      const std::size_t size = lanes << depth;
#pragma GCC unroll 8
      for (const std::size_t entry : entries) *slots++ = static_cast<std::uint32_t>(first_slot + entry - size);
      heap += size;
      first_slot += size;
    }
  }

 private:
  struct PaddedSplit {
    Key<Real> threshold;
    std::uint32_t column;
  };

  void add_group(std::span<const Tree> group, const std::vector<Split<Real>>& splits, std::vector<PaddedSplit>& nodes) {
    std::vector<Link> level(lanes, ~0);
    std::ranges::transform(group, level.begin(), &Tree::root);
    depths_.push_back(depth_of(group));
    nodes.resize(nodes.size() + lanes);  // The entries before the roots.
    for (std::size_t depth = depths_.back(); depth > 0; --depth) {
      std::vector<Link> next;
      next.reserve(2 * level.size());
      for (const Link link : level) {
        const Split<Real> split = is_leaf(link) ? Split<Real>{greatest_key<Real>, 0, {link, link}} : splits[link];
        nodes.push_back({split.threshold, split.column});
        next.insert(next.end(), split.next.begin(), split.next.end());
      }
      level = std::move(next);
    }
    for (const Link leaf : level) this->leaves.push_back(static_cast<std::uint32_t>(~leaf));
  }

  std::vector<std::size_t> depths_;
  Storage nodes_;
};

}  // namespace

template <class Real>
double complete_cycles(const Trees<Real>& trees) {
  const std::vector<Tree> sorted = largest_first(trees.trees, &Tree::depth);
  std::size_t steps = 0;
  std::size_t slots = 0;
  for (std::size_t first = 0; first < trees.trees.size(); first += lanes) {
    const std::size_t depth = depth_of(group_at(sorted, first));
    if (depth > most_depth) return std::numeric_limits<double>::infinity();
    steps += lanes * depth;
    slots += lanes << depth;
  }
  return slots > trees.most_slots ? std::numeric_limits<double>::infinity()
                                  : cycles_per_step * static_cast<double>(steps);
}

template <class Real>
std::unique_ptr<Layout<Real>> complete_layout(const Trees<Real>& trees) {
  return std::make_unique<CompleteLayout<Real>>(trees);
}

template double complete_cycles(const Trees<float>&);
template double complete_cycles(const Trees<double>&);
template std::unique_ptr<Layout<float>> complete_layout(const Trees<float>&);
template std::unique_ptr<Layout<double>> complete_layout(const Trees<double>&);

}  // namespace inloop::native::trees
