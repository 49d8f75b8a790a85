// The positions of the best few values of each line, in order.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "native/primitives/combine.hpp"
#include "native/primitives/lines.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

using Index = std::int64_t;
/// A float32 as an integer, such that a lower one ranks first.
using Key = std::int32_t;

/// Few keys are ranked by counting, which has no branch to mispredict.
constexpr std::int32_t most_counted = 128;
/// Whole vectors of keys, on any instruction set.
constexpr std::int32_t vector_keys = Storage::slack / sizeof(Key);
using FewKeys = std::array<Key, most_counted + vector_keys>;

/// Writes the first of the candidates by `before`, as many as there are positions.
template <class Candidate, class Before>
void sort_out(Candidate* candidates, Index count, const Line& positions, const Before& before) {
  Candidate* const end = candidates + positions.length;
  // When few are wanted, a heap is quickest: most candidates lose their first comparison with its top.
  constexpr Index candidates_per_result = 32;
  if (positions.length * candidates_per_result < count) {
    std::partial_sort(candidates, end, candidates + count, before);
  } else {
    std::nth_element(candidates, end, candidates + count, before);
    std::sort(candidates, end, before);
  }
  for (Index i = 0; i < positions.length; ++i) positions.at<Index>(i) = candidates[i];
}

/// NaN counts as the largest value, and ties go by position.
template <class T>
void top_by_comparing(const Line& x, const Line& positions, Index* scratch, bool largest) {
  const auto beats = [&](Index a, Index b) {
    const T high = x.at<T>(largest ? a : b);
    const T low = x.at<T>(largest ? b : a);
    return high > low || (is_nan(high) && !is_nan(low));
  };
  std::iota(scratch, scratch + x.length, 0);
  sort_out(scratch, x.length, positions, [&](Index a, Index b) { return beats(a, b) || (a < b && !beats(b, a)); });
}

void write_keys(const Line& x, bool largest, Key* keys) {
  const Key flip = largest ? -1 : 0;
  for (Index i = 0; i < x.length; ++i) {
    const auto bits = std::bit_cast<Key>(x.at<float>(i));
    constexpr Key nan = 0x7f800001;
    const Key magnitude = std::min(bits & 0x7fffffff, nan);
    const Key negate = (magnitude == nan ? 0 : bits >> 31) ^ flip;
    keys[i] = (magnitude ^ negate) - negate;
  }
}

/// The positions of the first `count` keys, in the order of their ranks.
FewKeys order_of(const Kernels& kernels, FewKeys& keys, std::int32_t count) {
  FewKeys ranks;
  FewKeys order;
  std::fill_n(&keys[count], vector_keys, 0);
  kernels.rank(keys.data(), count, ranks.data());
  for (std::int32_t i = 0; i < count; ++i) order[ranks[i]] = i;
  return order;
}

/// A key that at least k do not exceed, and usually not many more: the k-th among the lowest of each group.
Key bound_of_top(const Kernels& kernels, const Key* keys, Index count, Index k, std::int32_t groups) {
  FewKeys lowest;
  std::copy_n(keys, groups, lowest.begin());
  for (Index first = groups; first < count; first += groups) {
    const Index some = std::min<Index>(groups, count - first);
    for (Index i = 0; i < some; ++i) lowest[i] = std::min(lowest[i], keys[first + i]);
  }
  return lowest[order_of(kernels, lowest, groups)[k - 1]];
}

/// Gives what top_by_comparing() does. `scratch` has room for two keys for each value.
void top_by_keys(const Kernels& kernels, const Line& x, const Line& positions, Key* scratch, bool largest) {
  const Index k = positions.length;
  const Index groups = (2 * k + vector_keys - 1) / vector_keys * vector_keys;
  const bool sieves = groups <= most_counted && 2 * groups <= x.length;
  FewKeys few;
  if (!sieves && x.length <= most_counted) {
    write_keys(x, largest, few.data());
    const FewKeys order = order_of(kernels, few, static_cast<std::int32_t>(x.length));
    for (Index i = 0; i < k; ++i) positions.at<Index>(i) = order[i];
    return;
  }
  Key* const keys = scratch;
  std::int32_t* const candidates = scratch + x.length;
  write_keys(x, largest, keys);
  const Key bound = sieves ? bound_of_top(kernels, keys, x.length, k, static_cast<std::int32_t>(groups)) : INT32_MAX;
  std::int32_t count = 0;
  for (std::int32_t i = 0; i < x.length; ++i) {
    candidates[count] = i;
    count += keys[i] <= bound ? 1 : 0;
  }
  if (count > most_counted) {
    return sort_out(candidates, count, positions,
                    [&](std::int32_t a, std::int32_t b) { return keys[a] - Index{a < b} < keys[b]; });
  }
  for (std::int32_t i = 0; i < count; ++i) few[i] = keys[candidates[i]];
  const FewKeys order = order_of(kernels, few, count);
  for (Index i = 0; i < k; ++i) positions.at<Index>(i) = candidates[order[i]];
}

}  // namespace

Tensor top_k(const Tensor& x, const Dim& k, bool largest) {
  Graph& graph = x.graph();
  graph.require(both(at_most(0, k), at_most(k, x.shape.back())), "cannot take the top {} of {} values",
                {{k}, {x.shape.back()}});
  const LineFunction search = with_native_type(x.type(), [&]<class T>(T) {
    return LineFunction([=, kernels = &graph.kernels](const Line* first, std::int64_t count) {
      for (std::int64_t i = 0; i < count && first[1].length != 0; ++i) {
        const Line values = first[0].later(i);
        const Line positions = first[1].later(i);
        // The lines of a set's padding are all alike.
        if (i > 0 && values.step == 1 &&
            std::memcmp(values.data, values.later(-1).data, values.length * sizeof(T)) == 0) {
          std::memcpy(positions.data, positions.later(-1).data, positions.length * sizeof(Index));
        } else if (std::is_same_v<T, float> && values.length <= INT32_MAX) {
          top_by_keys(*kernels, values, positions, &first[2].at<Key>(0), largest);
        } else {
          top_by_comparing<T>(values, positions, &first[2].at<Index>(0), largest);
        }
      }
    });
  });
  const Tensor scratch = broadcast_to(graph.scratch(ElementType::int64, x.shape.back()), x.shape);
  return for_each_line("top k", search, {x}, {allocate_lines(x, ElementType::int64, max(k, 0)), scratch});
}

}  // namespace inloop::native
