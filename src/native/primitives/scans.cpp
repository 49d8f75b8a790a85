// Searches and running totals along the last axis.
#include <algorithm>
#include <bit>
#include <numeric>

#include "native/limits.hpp"
#include "native/primitives/combine.hpp"
#include "native/primitives/lines.hpp"
#include "native/primitives/primitives.hpp"

namespace inloop::native {
namespace {

using Index = std::int64_t;

/// Whether a ranks before b. NaN counts as the largest value.
template <class T>
bool beats(T a, T b, bool largest) {
  if (!largest) std::swap(a, b);
  return a > b || (is_nan(a) && !is_nan(b));
}

/// Short rows are ranked by counting, which has no branch to mispredict.
constexpr Index longest_counted = 128;

template <class T>
void find_top(const Kernels& kernels, const Line& x, const Line& positions, const Line& scratch, bool largest) {
  if constexpr (std::is_same_v<T, float>) {
    if (x.length <= longest_counted) {
      std::int32_t keys[longest_counted + 16];
      std::int32_t ranks[longest_counted + 16];
      std::fill_n(keys + x.length, 16, 0);
      for (Index i = 0; i < x.length; ++i) {
        const auto bits = std::bit_cast<std::int32_t>(x.at<T>(i));
        const std::int32_t magnitude = std::min(bits & 0x7fffffff, 0x7f800001);
        const bool negative = bits < 0 && magnitude != 0x7f800001;
        keys[i] = negative != largest ? -magnitude : magnitude;
      }
      kernels.rank(keys, static_cast<std::int32_t>(x.length), ranks);
      for (std::int32_t i = 0; i < x.length; ++i) keys[ranks[i]] = i;
      for (Index i = 0; i < positions.length; ++i) positions.at<Index>(i) = keys[i];
      return;
    }
  }
  Index* const all = &scratch.at<Index>(0);
  std::iota(all, all + x.length, 0);
  std::partial_sort(all, all + positions.length, all + x.length, [&](Index a, Index b) {
    return beats(x.at<T>(a), x.at<T>(b), largest) || (a < b && !beats(x.at<T>(b), x.at<T>(a), largest));
  });
  for (Index i = 0; i < positions.length; ++i) positions.at<Index>(i) = all[i];
}

Tensor allocate_lines(const Tensor& x, ElementType type, const Dim& length) {
  return x.graph().allocate(type, concatenated(part(x.shape, 0, x.rank() - 1), {length}));
}

}  // namespace

Tensor arg_extreme(const Tensor& x, bool largest, bool last) {
  x.graph().require(less(0, x.shape.back()), "an empty axis has no extreme");
  const LineFunction search = with_native_type(x.type(), [&]<class T>(T) -> LineFunction {
    return [=](const Line* lines) {
      // As in NumPy, a NaN is both the largest and the smallest value.
      Index best = 0;
      for (Index i = 1; i < lines[0].length; ++i) {
        T challenger = lines[0].at<T>(i);
        T holder = lines[0].at<T>(best);
        if (last) std::swap(challenger, holder);
        const bool wins =
            (largest ? challenger > holder : challenger < holder) || (is_nan(challenger) && !is_nan(holder));
        best = wins != last ? i : best;
      }
      lines[1].at<Index>(0) = best;
    };
  });
  return index_axis(
      for_each_line(largest ? "argmax" : "argmin", search, {x}, {allocate_lines(x, ElementType::int64, 1)}),
      x.rank() - 1);
}

Tensor top_k(const Tensor& x, const Dim& k, bool largest) {
  Graph& graph = x.graph();
  graph.require(both(at_most(0, k), at_most(k, x.shape.back())), "cannot take the top {} of {} values",
                {{k}, {x.shape.back()}});
  const LineFunction search = with_native_type(x.type(), [&]<class T>(T) -> LineFunction {
    return [=, kernels = &graph.kernels](const Line* lines) {
      find_top<T>(*kernels, lines[0], lines[1], lines[2], largest);
    };
  });
  const Tensor scratch = broadcast_to(graph.scratch(ElementType::int64, x.shape.back()), x.shape);
  return for_each_line("top k", search, {x}, {allocate_lines(x, ElementType::int64, max(k, 0)), scratch});
}

Tensor cumulate(const Tensor& x, Reduction kind, bool exclusive, bool reverse) {
  const LineFunction scan = with_native_type(x.type(), [&]<class T>(T) -> LineFunction {
    return [=](const Line* lines) {
      T total = identity<T>(kind);
      for (Index i = 0; i < lines[0].length; ++i) {
        const Index position = reverse ? lines[0].length - 1 - i : i;
        const T next = combine(kind, total, lines[0].at<T>(position));
        lines[1].at<T>(position) = exclusive ? total : next;
        total = next;
      }
    };
  });
  return for_each_line(text("running ", name_of(kind)), scan, {x}, {x.graph().allocate(x.type(), x.shape)});
}

Tensor non_zero(const Tensor& x) {
  Graph& graph = x.graph();
  const auto search = [](const Line* lines) {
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
  };
  const Dim rank = std::ssize(graph.require_shape(x.shape));
  const Tensor indices = graph.allocate(ElementType::int64, {rank * x.size()});
  const Tensor count = graph.allocate(ElementType::int64, {1});
  for_each_line("non-zero", search,
                {reshape(cast(x, ElementType::boolean), {x.size()}), tensor_of(graph, x.shape, {rank})},
                {indices, count});
  return slice(reshape(indices, {rank, x.size()}), 1, 0, min(max(dims_of(count)[0], 0), x.size()));
}

Tensor iota(Graph& graph, const Dim& count) {
  const auto fill = [](const Line* lines) {
    std::iota(&lines[0].at<Index>(0), &lines[0].at<Index>(lines[0].length), 0);
  };
  return for_each_line("range", fill, {}, {graph.allocate(ElementType::int64, graph.require_shape({count}))});
}

}  // namespace inloop::native
