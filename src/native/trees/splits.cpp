// Every kind of branch, reduced to one comparison of integers.
#include "native/trees/splits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/text.hpp"

namespace inloop::native::trees {
namespace {

constexpr std::int64_t most_features = 1 << 30;
constexpr std::size_t most_splits = 1 << 30;

template <class Real>
class Splitter {
 public:
  explicit Splitter(const Ensemble& ensemble) : splits_(ensemble.branches.size()) {
    for (std::size_t i = 0; i < ensemble.branches.size(); ++i) {
      const Branch& branch = ensemble.branches[i];
      if (branch.feature < 0 || branch.feature >= most_features) fail("a tree reads feature ", branch.feature);
      Split<Real> split;
      if (branch.mode == Mode::member) {
        split = membership(branch, ensemble.sets[branch.set]);
      } else if (branch.mode == Mode::equal) {
        split = membership(branch, {&branch.threshold, 1});
      } else if (branch.mode == Mode::unequal) {  // NaN is unequal to everything.
        const Branch opposite{.feature = branch.feature, .if_true = branch.if_false, .if_false = branch.if_true};
        split = membership(opposite, {&branch.threshold, 1});
      } else {
        split = comparison(branch);
      }
      splits_[i] = split;
    }
  }

  std::vector<Split<Real>> take() { return std::move(splits_); }

 private:
  static std::uint32_t column(const Branch& branch, bool missing_is_greatest) {
    return static_cast<std::uint32_t>(branch.feature) * columns_per_feature + (missing_is_greatest ? 1 : 0);
  }

  static Split<Real> comparison(const Branch& branch) {
    const bool true_above = branch.mode == Mode::at_least || branch.mode == Mode::greater;
    const bool equal_is_above = branch.mode == Mode::at_least || branch.mode == Mode::less;
    // No number passes a test against NaN.
    const Key<Real> key = key_of(static_cast<Real>(branch.threshold), true_above ? greatest_key<Real> - 1 : 1);
    return {key - (equal_is_above ? 1 : 0), column(branch, branch.missing_is_true == true_above),
            true_above ? std::array{branch.if_false, branch.if_true} : std::array{branch.if_true, branch.if_false}};
  }

  Split<Real> membership(const Branch& branch, std::span<const double> members) {
    // The answer changes after each of these keys, beginning with false.
    std::vector<Key<Real>> edges;
    for (const double member : members) {
      if (!std::isnan(member)) edges.push_back(key_of(static_cast<Real>(member), 0));
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    for (std::size_t i = 0, count = edges.size(); i < count; ++i) edges.push_back(edges[i] - 1);
    std::ranges::sort(edges);
    if (branch.missing_is_true || edges.empty()) edges.push_back(greatest_key<Real> - (branch.missing_is_true ? 1 : 0));
    return bisect(branch, edges, 0, edges.size());
  }

  /// Finds how many of the edges lie below the key, given that it is from `first` to `last`.
  Split<Real> bisect(const Branch& branch, const std::vector<Key<Real>>& edges, std::size_t first, std::size_t last) {
    const auto side = [&](std::size_t from, std::size_t to) {
      if (from == to) return from % 2 == 1 ? branch.if_true : branch.if_false;
      if (splits_.size() >= most_splits) fail("the trees have too many branches");
      const Split<Real> split = bisect(branch, edges, from, to);
      splits_.push_back(split);
      return static_cast<Link>(splits_.size() - 1);
    };
    const std::size_t middle = (first + last) / 2;
    return {edges[middle], column(branch, true), {side(first, middle), side(middle + 1, last)}};
  }

  std::vector<Split<Real>> splits_;
};

}  // namespace

template <class Real>
std::vector<Split<Real>> make_splits(const Ensemble& ensemble) {
  return Splitter<Real>(ensemble).take();
}

/// A radix sort, since comparing would take a third of the time to load a forest.
template <class Real>
std::vector<std::uint32_t> sort_splits(const std::vector<Split<Real>>& splits) {
  struct Entry {
    Key<Real> threshold;
    std::uint32_t feature;
    std::uint32_t split;
  };
  std::vector<Entry> entries(splits.size());
  std::uint32_t feature_bits = 0;
  for (std::uint32_t i = 0; i < splits.size(); ++i) {
    entries[i] = {splits[i].threshold, static_cast<std::uint32_t>(splits[i].column / columns_per_feature), i};
    feature_bits |= entries[i].feature;
  }
  std::vector<Entry> sorted(entries.size());
  const auto sort_by = [&](auto member, int bits) {
    constexpr int digit_bits = 11;
    for (int shift = 0; shift < bits; shift += digit_bits) {
      const auto digit = [&](const Entry& entry) { return entry.*member >> shift & ((1U << digit_bits) - 1); };
      std::array<std::uint32_t, 1U << digit_bits> starts = {};
      for (const Entry& entry : entries) ++starts[digit(entry)];
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
      for (const Entry& entry : entries) sorted[starts[digit(entry)]++] = entry;
      entries.swap(sorted);
    }
  };
  sort_by(&Entry::threshold, 8 * sizeof(Real));
  sort_by(&Entry::feature, static_cast<int>(std::bit_width(feature_bits)));
  std::vector<std::uint32_t> positions(entries.size());
  std::ranges::transform(entries, positions.begin(), &Entry::split);
  return positions;
}

template std::vector<std::uint32_t> sort_splits(const std::vector<Split<float>>&);
template std::vector<std::uint32_t> sort_splits(const std::vector<Split<double>>&);
template std::vector<Split<float>> make_splits(const Ensemble&);
template std::vector<Split<double>> make_splits(const Ensemble&);

}  // namespace inloop::native::trees
