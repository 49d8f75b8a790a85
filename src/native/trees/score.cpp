// From a row to its keys, and from the trees' leaves to its scores.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "native/trees/forest.hpp"

namespace inloop::native::trees {

template <class Real>
void Forest<Real>::score(const Real* row, Key<Real>* scratch, Real* scores) const {
  const std::size_t features = features_;
  for (std::size_t i = 0; i < features; ++i) {
    scratch[columns_per_feature * i] = key_of(row[i], 0);
    scratch[columns_per_feature * i + 1] = key_of(row[i], greatest_key<Real>);
  }
  auto* const slots = reinterpret_cast<std::uint32_t*>(scratch + columns_per_feature * features);
  layout_->find_slots(scratch, slots);
  if (!sums()) {
    take_extremes(slots, scores);
  } else if (width_ == 1) {
    sum_by_target(slots, scores);
  } else {
    sum_rows(slots, scores);
  }
  if (aggregate_ == Aggregate::average) {
    for (std::size_t i = 0; i < targets_; ++i) scores[i] /= static_cast<Real>(trees_);
  }
}

/// Each sum is one long chain of additions, so those of several targets go side by side, as far as each has trees.
template <class Real>
template <std::size_t Count>
void Forest<Real>::sum_targets(const std::uint32_t* slots, std::size_t first, Real* scores) const {
  const std::uint32_t* const positions = layout_->positions.data();
  const Real* const weights = weights_.data();
  const std::size_t* const starts = starts_.data() + first;
  std::size_t shared = SIZE_MAX;
  std::array<const std::uint32_t*, Count> own;
  for (std::size_t i = 0; i < Count; ++i) {
    shared = std::min(shared, starts[i + 1] - starts[i]);
    own[i] = (are_in_order_ ? slots : positions) + starts[i];
  }
  std::array<Real, Count> totals = {};
  const auto add_shared = [&](const auto& slot_of) {
#pragma GCC unroll 2
    for (std::size_t tree = 0; tree < shared; ++tree) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Count; ++i) totals[i] += weights[slot_of(own[i][tree])];
    }
  };
  if (are_in_order_) {
    add_shared([](std::uint32_t slot) { return slot; });
  } else {
    add_shared([&](std::uint32_t position) { return slots[position]; });
  }
  for (std::size_t i = 0; i < Count; ++i) {
    for (std::size_t tree = starts[i] + shared; tree < starts[i + 1]; ++tree) {
      totals[i] += weights[slots[positions[tree]]];
    }
    scores[first + i] = totals[i];
  }
}

template <class Real>
void Forest<Real>::sum_by_target(const std::uint32_t* slots, Real* scores) const {
  std::size_t first = 0;
  for (; targets_ - first >= 4 && targets_ - first != 5; first += 4) sum_targets<4>(slots, first, scores);
  for (; targets_ - first >= 3; first += 3) sum_targets<3>(slots, first, scores);
  if (targets_ - first == 2) sum_targets<2>(slots, first, scores);
  if (targets_ - first == 1) sum_targets<1>(slots, first, scores);
}

/// Sums a few targets at a time. What it reads past a row's end is another row or padding, and is not kept.
template <class Real>
void Forest<Real>::sum_rows(const std::uint32_t* slots, Real* scores) const {
  const std::uint32_t* const positions = layout_->positions.data();
  for (std::size_t first = 0; first < width_; first += summed_together) {
    std::array<Real, summed_together> totals = {};
    for (std::size_t tree = 0; tree < starts_.back(); ++tree) {
      const Real* const weights = weights_.data() + slots[positions[tree]] * width_ + first;
      for (std::size_t i = 0; i < summed_together; ++i) totals[i] += weights[i];
    }
    std::copy_n(totals.begin(), std::min(summed_together, width_ - first), scores + first);
  }
}

template <class Real>
void Forest<Real>::take_extremes(const std::uint32_t* slots, Real* scores) const {
  const std::uint32_t* const positions = layout_->positions.data();
  for (std::size_t target = 0; target < targets_; ++target) {
    const std::size_t series = target / width_;
    Real extreme = std::numeric_limits<Real>::quiet_NaN();
    for (std::size_t tree = starts_[series]; tree < starts_[series + 1]; ++tree) {
      const Real weight = weights_[slots[positions[tree]] * width_ + target % width_];
      extreme = aggregate_ == Aggregate::min ? std::fmin(extreme, weight) : std::fmax(extreme, weight);
    }
    scores[target] = std::isnan(extreme) ? 0 : extreme;
  }
}

template void Forest<float>::score(const float*, Key<float>*, float*) const;
template void Forest<double>::score(const double*, Key<double>*, double*) const;

}  // namespace inloop::native::trees
