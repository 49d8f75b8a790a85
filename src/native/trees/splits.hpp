// Every kind of branch, reduced to one comparison of integers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "native/trees/ensemble.hpp"

namespace inloop::native::trees {

/// An integer that sorts as a float does. Comparing keys is exact, quick, and blind to the floating-point mode.
template <class Real>
using Key = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

/// Both zeros have one key. The least and the greatest key, and their neighbours, belong to no number.
template <class Real>
Key<Real> key_of(Real x, Key<Real> if_missing) {
  constexpr auto sign = std::bit_cast<Key<Real>>(Real{-0.0});
  constexpr auto infinity = std::bit_cast<Key<Real>>(std::numeric_limits<Real>::infinity());
  const auto bits = std::bit_cast<Key<Real>>(x);
  const Key<Real> magnitude = bits & ~sign;
  const Key<Real> key = bits == magnitude ? sign + magnitude : sign - magnitude;
  return magnitude > infinity ? if_missing : key;
}

/// Each feature of a row gives two columns of keys: NaN is the least key in the first, and the greatest in the second.
inline constexpr std::size_t columns_per_feature = 2;

template <class Real>
inline constexpr Key<Real> greatest_key = std::numeric_limits<Key<Real>>::max();

/// Leads to `next[key > threshold]`.
template <class Real>
struct Split {
  Key<Real> threshold;
  std::uint32_t column;
  std::array<Link, 2> next;
};

/// Each branch's test begins at the split of the same position. Tests of equality and membership go on in added ones.
template <class Real>
std::vector<Split<Real>> make_splits(const Ensemble& ensemble);

/// The positions of the splits, by feature and then by threshold.
template <class Real>
std::vector<std::uint32_t> sort_splits(const std::vector<Split<Real>>& splits);

}  // namespace inloop::native::trees
