// Searches and running totals along the last axis.
#include <algorithm>
#include <numeric>

#include "native/limits.hpp"
#include "native/primitives/combine.hpp"
#include "native/primitives/lines.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

using Index = std::int64_t;

/// The first position of the extreme. As in NumPy, a NaN is both the largest and the smallest value.
template <class T, bool Largest>
Index find_extreme(const Line& x) {
  // Which of a few classes wins cannot be predicted, but far into a line a new extreme is rare.
  const Index few = std::min<Index>(x.length, 16);
  Index best = 0;
  T extreme = x.at<T>(0);
  if (is_nan(extreme)) return 0;
  for (Index i = 1; i < few; ++i) {
    const T value = x.at<T>(i);
    if (is_nan(value)) return i;
    best += (i - best) & -static_cast<Index>(Largest ? extreme < value : value < extreme);
    extreme = Largest ? std::max(extreme, value) : std::min(extreme, value);
  }
  for (Index i = few; i < x.length; ++i) {
    const T value = x.at<T>(i);
    if (Largest ? value <= extreme : value >= extreme) [[likely]] {
      continue;
    }
    if (is_nan(value)) return i;
    best = i;
    extreme = value;
  }
  return best;
}

template <class T>
Line reversed(const Line& x) {
  return {reinterpret_cast<std::byte*>(&x.at<T>(x.length - 1)), x.length, -x.step, x.next_bytes};
}

template <bool Largest, class T>
bool stays_extreme(T extreme, T value) {
  return is_nan(extreme) | (Largest ? value <= extreme : value >= extreme);
}

/// The labels of a binary classifier's table. The compiler vectorises it.
template <class T, bool Largest>
void find_extremes_of_pairs(const T* pairs, Index* positions, Index count) {
  for (Index line = 0; line < count; ++line) {
    positions[line] = stays_extreme<Largest>(pairs[2 * line], pairs[2 * line + 1]) ? 0 : 1;
  }
}

/// find_extreme() of many lines of a few classes, a class at a time, which the compiler vectorises.
template <class T, bool Largest>
void find_extremes(const Line& x, const Line& positions, Index count) {
  constexpr Index together = 64;
  for (Index first = 0; first < count; first += together) {
    const Index some = std::min(together, count - first);
    const auto read = [&](Index i, T* to) {
      for (Index line = 0; line < some; ++line) to[line] = x.later(first + line).at<T>(i);
    };
    T extremes[together] = {};
    T values[together] = {};
    std::int32_t best[together] = {};
    read(0, extremes);
    for (std::int32_t i = 1; i < x.length; ++i) {
      read(i, values);
      for (Index line = 0; line < together; ++line) {
        const bool stays = stays_extreme<Largest>(extremes[line], values[line]);
        best[line] = stays ? best[line] : i;
        extremes[line] = stays ? extremes[line] : values[line];
      }
    }
    for (Index line = 0; line < some; ++line) positions.later(first + line).at<Index>(0) = best[line];
  }
}

template <class T, bool Largest>
LineFunction extreme_finder(bool last) {
  return [=](const Line* lines, Index count) {
    constexpr Index few = 16;
    const bool are_pairs = lines[0].length == 2 && lines[0].step == 1 && lines[0].next_bytes == 2 * sizeof(T);
    if (are_pairs && !last && lines[1].next_bytes == sizeof(Index)) {
      return find_extremes_of_pairs<T, Largest>(&lines[0].at<T>(0), &lines[1].at<Index>(0), count);
    }
    if (std::is_same_v<T, float> && !last && count >= 2 * few && lines[0].length <= few) {
      return find_extremes<T, Largest>(lines[0], lines[1], count);
    }
    for (Index i = 0; i < count; ++i) {
      const Line x = lines[0].later(i);
      const Index found = find_extreme<T, Largest>(last ? reversed<T>(x) : x);
      lines[1].later(i).at<Index>(0) = last ? x.length - 1 - found : found;
    }
  };
}

/// Finishes each line before the next.
template <class T, Reduction Kind>
void cumulate_along(const Line& x, const Line& y, Index count, bool exclusive) {
  for (Index line = 0; line < count; ++line) {
    T total = identity<T>(Kind);
    for (Index i = 0; i < x.length; ++i) {
      const T next = combine(Kind, total, x.later(line).at<T>(i));
      y.later(line).at<T>(i) = exclusive ? total : next;
      total = next;
    }
  }
}

/// Advances all the lines together, one element at a time. Neighbouring lines must be adjacent in memory.
template <class T, Reduction Kind>
void cumulate_across(const Line& x, const Line& y, Index count, bool exclusive) {
  const T start = identity<T>(Kind);
  for (Index line = 0; line < count; ++line) {
    (&y.at<T>(0))[line] = exclusive ? start : combine(Kind, start, (&x.at<T>(0))[line]);
  }
  for (Index i = 1; i < x.length; ++i) {
    const T* const values = &x.at<T>(exclusive ? i - 1 : i);
    const T* const before = &y.at<T>(i - 1);
    T* const totals = &y.at<T>(i);
    for (Index line = 0; line < count; ++line) totals[line] = combine(Kind, before[line], values[line]);
  }
}

template <class T, Reduction Kind>
LineFunction cumulator(bool exclusive, bool reverse) {
  return [=](const Line* lines, Index count) {
    if (lines[0].length == 0) return;
    const Line x = reverse ? reversed<T>(lines[0]) : lines[0];
    const Line y = reverse ? reversed<T>(lines[1]) : lines[1];
    const bool across = count >= 8 && x.next_bytes == Index{sizeof(T)} && y.next_bytes == Index{sizeof(T)};
    (across ? cumulate_across<T, Kind> : cumulate_along<T, Kind>)(x, y, count, exclusive);
  };
}

}  // namespace

Tensor arg_extreme(const Tensor& x, bool largest, bool last) {
  x.graph().require(less(0, x.shape.back()), "an empty axis has no extreme");
  const LineFunction search = with_native_type(
      x.type(), [&]<class T>(T) { return largest ? extreme_finder<T, true>(last) : extreme_finder<T, false>(last); });
  const Tensor result = allocate_lines(x, ElementType::int64, 1);
  result.buffer->positions_below = x.shape.back();
  return index_axis(for_each_line(largest ? "argmax" : "argmin", search, {x}, {result}), x.rank() - 1);
}

Tensor cumulate(const Tensor& x, Reduction kind, bool exclusive, bool reverse) {
  const LineFunction scan = with_native_type(x.type(), [&]<class T>(T) {
    return kind == Reduction::sum ? cumulator<T, Reduction::sum>(exclusive, reverse)
                                  : cumulator<T, Reduction::product>(exclusive, reverse);
  });
  return for_each_line(text("running ", name_of(kind)), scan, {x},
                       {x.graph().allocate(x.type(), x.shape, memory_order({x}))});
}

Tensor non_zero(const Tensor& x) {
  Graph& graph = x.graph();
  const LineFunction search = line_by_line<4>([](const Line* lines) {
    const Line& flags = lines[0];
    const Line& shape = lines[1];
    Index position[limits::rank] = {};
    Index count = 0;
    for (Index i = 0; i < flags.length; ++i) {
      for (Index axis = 0; axis < shape.length; ++axis) {
        lines[2].at<Index>(axis * flags.length + count) = position[axis];
      }
      count += flags.at<std::uint8_t>(i) != 0 ? 1 : 0;
      for (Index axis = shape.length - 1; axis >= 0; --axis) {
        if (++position[axis] < shape.at<Index>(axis)) break;
        position[axis] = 0;
      }
    }
    lines[3].at<Index>(0) = count;
  });
  const Dim rank = std::ssize(graph.require_shape(x.shape));
  const Tensor indices = graph.allocate(ElementType::int64, {rank * x.size()});
  const Tensor count = graph.allocate(ElementType::int64, {1});
  for_each_line("non-zero", search,
                {reshape(cast(x, ElementType::boolean), {x.size()}), tensor_of(graph, x.shape, {rank})},
                {indices, count});
  return slice(reshape(indices, {rank, x.size()}), 1, 0, min(max(dims_of(count)[0], 0), x.size()));
}

Tensor positions_among(const Tensor& x, const Tensor& keys) {
  if (x.type() != keys.type()) fail("expected ", keys.type(), ", got ", x.type());
  const LineFunction search = with_native_type(x.type(), [&]<class T>(T) {
    std::vector<std::pair<T, Index>> sorted;
    for (const Index offset : element_offsets(keys)) {
      sorted.emplace_back(reinterpret_cast<const T*>(keys.buffer->constant.data())[offset], sorted.size());
    }
    std::sort(sorted.begin(), sorted.end());
    return line_by_line<2>([sorted](const Line* lines) {
      const T value = lines[0].at<T>(0);
      const auto after = std::ranges::upper_bound(sorted, value, {}, &std::pair<T, Index>::first);
      lines[1].at<Index>(0) =
          after != sorted.begin() && after[-1].first == value ? after[-1].second : std::ssize(sorted);
    });
  });
  const Tensor column = insert_axis(x, x.rank());
  return index_axis(for_each_line("look up", search, {column}, {allocate_lines(column, ElementType::int64, 1)}),
                    x.rank());
}

Tensor iota(Graph& graph, const Dim& count) {
  const LineFunction fill = line_by_line<1>(
      [](const Line* lines) { std::iota(&lines[0].at<Index>(0), &lines[0].at<Index>(lines[0].length), 0); });
  return for_each_line("range", fill, {}, {graph.allocate(ElementType::int64, graph.require_shape({count}))});
}

}  // namespace inloop::native
