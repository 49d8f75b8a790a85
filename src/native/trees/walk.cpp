#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "native/trees/forest.hpp"

namespace inloop::native::trees {

template <class Real>
template <class Add>
[[gnu::always_inline]] inline void Forest<Real>::walk_complete(const Series& series, const Key<Real>* keys,
                                                               Add add) const {
  for (std::size_t g = series.first; g < series.end; ++g) {
    const Group& group = groups_[g];
    const Key<Real>* const thresholds = thresholds_.data() + group.splits;
    const std::uint16_t* const columns = columns_.data() + group.splits;
    std::array<std::size_t, lanes> entries;
    for (std::size_t lane = 0; lane < lanes; ++lane) entries[lane] = lanes + lane;
    for (std::size_t level = group.depth; level > 0; --level) {
#pragma GCC unroll 8
      for (std::size_t& entry : entries) entry = 2 * entry + (keys[columns[entry]] > thresholds[entry] ? 1 : 0);
    }
#pragma GCC unroll 8
    for (const std::size_t entry : entries) add(group.leaves + entry);
  }
}

/// Takes many trees down one level at a time, dropping each as it ends. No step is wasted however unequal their
/// depths, and their cache misses overlap.
template <class Real>
template <class Add>
[[gnu::always_inline]] inline void Forest<Real>::walk_linked(const Series& series, const Key<Real>* keys,
                                                             Add add) const {
  constexpr std::size_t most = 256;
  std::array<Link, most> reached;
  std::array<std::uint32_t, most> walking;
  const Split<Real>* const splits = splits_.data();
  for (std::size_t first = series.first; first < series.end; first += most) {
    const std::size_t trees = std::min(most, series.end - first);
    std::size_t count = 0;
    for (std::uint32_t tree = 0; tree < trees; ++tree) {
      reached[tree] = roots_[first + tree];
      walking[count] = tree;
      count += is_leaf(reached[tree]) ? 0 : 1;
    }
    while (count > 0) {
      const std::size_t before = std::exchange(count, 0);
      for (std::size_t i = 0; i < before; ++i) {
        const std::uint32_t tree = walking[i];
        const Split<Real>& split = splits[reached[tree]];
        const Link next = split.next[keys[split.column] > split.threshold ? 1 : 0];
        reached[tree] = next;
        walking[count] = tree;
        count += is_leaf(next) ? 0 : 1;
      }
    }
    for (std::size_t tree = 0; tree < trees; ++tree) add(static_cast<std::size_t>(~reached[tree]));
  }
}

template <class Real>
template <class Add>
[[gnu::always_inline]] inline void Forest<Real>::walk(const Series& series, const Key<Real>* keys, Add add) const {
  if (is_complete()) {
    walk_complete(series, keys, add);
  } else {
    walk_linked(series, keys, add);
  }
}

template <class Real>
void Forest<Real>::score(const Real* row, Key<Real>* keys, Real* scores) const {
  for (std::size_t i = 0; i < features_; ++i) {
    keys[columns_per_feature * i] = key_of(row[i], 0);
    keys[columns_per_feature * i + 1] = key_of(row[i], greatest_key<Real>);
  }
  const bool sums = aggregate_ == Aggregate::sum || aggregate_ == Aggregate::average;
  const Real* const weights = weights_.data();
  const std::size_t width = width_;
  for (const Series& series : series_) {
    Real* const totals = scores + series.target;
    if (sums && width == 1) {
      Real total = 0;
      walk(series, keys, [&](std::size_t leaf) { total += weights[leaf]; });
      *totals = total;
    } else if (sums) {
      std::fill_n(totals, width, Real{0});
      walk(series, keys, [&](std::size_t leaf) {
        for (std::size_t i = 0; i < width; ++i) totals[i] += weights[leaf * width + i];
      });
    } else {
      std::fill_n(totals, width, std::numeric_limits<Real>::quiet_NaN());
      walk(series, keys, [&](std::size_t leaf) {
        for (std::size_t i = 0; i < width; ++i) {
          const Real weight = weights[leaf * width + i];
          if (std::isnan(totals[i]) || (aggregate_ == Aggregate::min ? weight < totals[i] : weight > totals[i]))
            totals[i] = weight;
        }
      });
      std::replace_if(totals, totals + width, [](Real total) { return std::isnan(total); }, Real{0});
    }
  }
  if (aggregate_ == Aggregate::average) {
    for (std::size_t i = 0; i < targets_; ++i) scores[i] /= static_cast<Real>(trees_);
  }
}

template void Forest<float>::score(const float*, Key<float>*, float*) const;
template void Forest<double>::score(const double*, Key<double>*, double*) const;

}  // namespace inloop::native::trees
