// Trees padded to their full depth and cut into pages of five levels, whose tests are comparisons of 16-bit ranks.
#include <algorithm>
#include <limits>
#include <utility>

#include "core/storage.hpp"
#include "native/kernels/tree_pages.hpp"
#include "native/trees/layout.hpp"

namespace inloop::native::trees {
namespace {

constexpr std::size_t lanes = PageGroup::trees;
constexpr std::uint32_t never = greatest_key<float>;

/// The least that holds a depth, with no place in memory yet.
PageGroup group_for(std::size_t depth) {
  const std::size_t stages = std::max<std::size_t>((depth + Page::levels - 1) / Page::levels, 1);
  const std::size_t top = std::max<std::size_t>(depth - (stages - 1) * Page::levels, 3);
  return {static_cast<std::uint32_t>(top), static_cast<std::uint32_t>(stages)};
}

std::size_t slots_of(const PageGroup& group) { return lanes << (group.top_levels + (group.stages - 1) * Page::levels); }

class PagedLayout final : public Layout<float> {
 public:
  /// Only estimates. Infinite cycles mean that the trees do not suit.
  explicit PagedLayout(const Trees<float>& trees)
      : order_(reorder(trees.trees, &Tree::depth)), ranks_(trees.splits.size()) {
    cycles = std::numeric_limits<double>::infinity();
    std::size_t slots = 0;
    double lines = 0;
    double later_lines = 0;
    for (std::size_t first = 0; first < order_.size(); first += lanes) {
      const PageGroup& group = groups_.emplace_back(group_for(order_[first].depth));
      if (group.stages > PageGroup::most_stages) return;
      slots += slots_of(group);
      if (slots > trees.most_slots) return;
      lines += static_cast<double>(lanes << group.top_levels) / Page::entries;
      later_lines += static_cast<double>(lanes * (group.stages - 1));
    }
    for (std::span<const std::uint32_t> rest = trees.sorted; !rest.empty();) {
      rank_splits(trees, take_feature(trees, rest));
    }
    if (!choose_scales()) return;
    constexpr double per_feature = 10;
    constexpr double per_group = 12;
    const double per_line = (scales_ > 2 * Page::entries ? 3 : 2) * (has_scale_pages_ ? 1.2 : 0.8);
    cycles = 60 + per_feature * static_cast<double>(features_.size()) +
             per_group * static_cast<double>(groups_.size()) + per_line * (lines + 2 * later_lines);
  }

  void add_trees(const Trees<float>& trees, InstructionSet /*set*/) override {
    add_ladders();
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      std::vector<Link> roots(lanes, ~0);
      for (std::size_t i = g * lanes; i < std::min((g + 1) * lanes, order_.size()); ++i) {
        roots[i % lanes] = order_[i].root;
      }
      PageGroup& group = groups_[g];
      for (std::size_t stage = 0; stage < group.stages; ++stage) {
        group.first_page[stage] = static_cast<std::uint32_t>(pages_.size());
        roots = add_stage(trees, roots, stage == 0 ? group.top_levels : Page::levels);
      }
      group.first_slot = static_cast<std::uint32_t>(leaves.size());
      for (const Link leaf : roots) leaves.push_back(static_cast<std::uint32_t>(~leaf));
    }
    kernel_ = page_kernel(scales_, has_scale_pages_);
    paged_ = {ladders_, groups_, pages_.data(), scale_pages_.data(), nan_goes_left_.data(), scale_bits_, scale_length_};
    order_ = std::vector<Tree>();
    ranks_ = std::vector<Rank>();
    features_ = std::vector<Feature>();
  }

  std::string name() const override { return "paged"; }
  void find_slots(const Key<float>* keys, std::uint32_t* slots) const override { kernel_(paged_, keys, slots); }

 private:
  struct Feature {
    std::uint32_t column;
    std::vector<std::uint32_t> thresholds;
    std::uint32_t first_scale = 0;
  };
  struct Rank {
    std::uint32_t feature;
    std::uint32_t rank;
  };

  void rank_splits(const Trees<float>& trees, std::span<const std::uint32_t> sorted) {
    std::vector<std::uint32_t>& thresholds = features_.emplace_back(trees.splits[sorted[0]].column | 1U).thresholds;
    for (const std::uint32_t split : sorted) {
      const std::uint32_t threshold = trees.splits[split].threshold;
      if (thresholds.empty() || thresholds.back() != threshold) thresholds.push_back(threshold);
      ranks_[split] = {static_cast<std::uint32_t>(features_.size() - 1),
                       static_cast<std::uint32_t>(thresholds.size() - 1)};
    }
  }

  std::uint32_t scales_of(const Feature& feature) const {
    return static_cast<std::uint32_t>((feature.thresholds.size() - 1) / scale_length_ + 1);
  }

  /// A test's 16 bits hold its scale and its rank on that. If they cannot, the scales get pages of their own.
  bool choose_scales() {
    constexpr std::size_t most_thresholds = std::size_t{1} << (4 * Ladder::most_levels);
    for (const std::uint32_t bits : {5, 6, 7, 0}) {
      has_scale_pages_ = bits == 0;
      scale_bits_ = bits;
      scale_length_ = (Page::greatest - 1U) >> bits;
      scales_ = 0;
      for (Feature& feature : features_) {
        if (feature.thresholds.size() >= most_thresholds) return false;
        feature.first_scale = std::exchange(scales_, scales_ + scales_of(feature));
      }
      if (scales_ > (has_scale_pages_ ? PagedTrees::most_scales : 1U << bits)) continue;
      // The kernel reads as many bits of a scale as their number needs.
      if (!has_scale_pages_) scales_ = 1U << bits;
      return true;
    }
    return false;
  }

  /// Each level has the last threshold of every node of the level below, and ends with one that no key exceeds.
  void add_ladders() {
    for (const Feature& feature : features_) {
      Ladder& ladder = ladders_.emplace_back(Ladder{.column = feature.column, .scales = scales_of(feature)});
      for (std::vector<std::uint32_t> level = feature.thresholds; level.size() > 1 || ladder.level_count == 0;) {
        const std::size_t used = level.size() + (ladder.level_count == 0 ? 1 : 0);
        level.resize((used + Ladder::fan - 1) / Ladder::fan * Ladder::fan, never);
        auto* const to = reinterpret_cast<std::uint32_t*>(rungs_.emplace_back(level.size() * sizeof never).data());
        std::ranges::copy(level, to);
        ladder.levels[ladder.level_count++] = to;
        level.resize(level.size() / Ladder::fan);
        for (std::size_t i = 0; i < level.size(); ++i) level[i] = to[(i + 1) * Ladder::fan - 1];
      }
      std::reverse(ladder.levels, ladder.levels + ladder.level_count);
    }
  }

  /// Returns what each path through each of the subtrees leads to.
  std::vector<Link> add_stage(const Trees<float>& trees, const std::vector<Link>& roots, std::size_t levels) {
    const std::size_t size = std::size_t{1} << levels;
    std::size_t entry = pages_.size() * Page::entries;
    Page empty;
    std::ranges::fill(empty.tests, Page::greatest);
    pages_.resize(pages_.size() + roots.size() * size / Page::entries, empty);
    scale_pages_.resize(has_scale_pages_ ? pages_.size() : 0);
    nan_goes_left_.resize(pages_.size());
    std::vector<Link> ends;
    for (const Link root : roots) {
      Link heap[2 * Page::entries] = {0, root};
      for (std::size_t i = 1; i < size; ++i) {
        const bool is_test = !is_leaf(heap[i]);
        for (std::size_t side = 0; side < 2; ++side) {
          heap[2 * i + side] = is_test ? trees.splits[heap[i]].next[side] : heap[i];
        }
        if (is_test && trees.splits[heap[i]].threshold != never) write_test(trees, heap[i], entry + i);
      }
      ends.insert(ends.end(), heap + size, heap + 2 * size);
      entry += size;
    }
    return ends;
  }

  void write_test(const Trees<float>& trees, Link split, std::size_t entry) {
    const auto [feature, rank] = ranks_[split];
    const std::uint32_t scale = features_[feature].first_scale + rank / scale_length_;
    const std::size_t page = entry / Page::entries;
    entry %= Page::entries;
    pages_[page].tests[entry] =
        static_cast<std::uint16_t>((rank % scale_length_) << scale_bits_ | (has_scale_pages_ ? 0 : scale));
    if (has_scale_pages_) scale_pages_[page].tests[entry] = static_cast<std::uint16_t>(scale);
    if (trees.splits[split].column % columns_per_feature == 0) nan_goes_left_[page] |= 1U << entry;
  }

  // These three last until the trees are added.
  std::vector<Tree> order_;
  std::vector<Rank> ranks_;
  std::vector<Feature> features_;

  std::uint32_t scales_ = 0;
  std::uint32_t scale_bits_ = 0;
  std::uint32_t scale_length_ = 0;
  bool has_scale_pages_ = false;
  std::vector<Storage> rungs_;
  std::vector<Ladder> ladders_;
  std::vector<PageGroup> groups_;
  std::vector<Page> pages_;
  std::vector<Page> scale_pages_;
  std::vector<std::uint32_t> nan_goes_left_;
  PagedTrees paged_ = {};
  PageKernel kernel_ = nullptr;
};

}  // namespace

std::unique_ptr<Layout<float>> paged_layout(const Trees<float>& trees, InstructionSet set) {
  return set == InstructionSet::avx512 ? std::make_unique<PagedLayout>(trees) : nullptr;
}

}  // namespace inloop::native::trees
