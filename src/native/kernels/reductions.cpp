// Reductions, ranks and picks along rows and columns.
#include <algorithm>
#include <cmath>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/reductions.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"
#include "native/kernels/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

/// From this length on, an extreme is taken by long_extreme().
constexpr std::int64_t long_row = 128;

/// The extreme of a long row, which has no order to keep: NaN wins, and -0 is below 0.
template <class T, Reduction Kind>
T long_extreme(const T* row, std::int64_t length) {
  const hn::ScalableTag<T> tag;
  using V = hn::Vec<decltype(tag)>;
  constexpr std::int64_t lanes = lanes_of<T>;
  const auto extreme = [](V a, V b) HWY_ATTR { return Kind == Reduction::max ? hn::Max(a, b) : hn::Min(a, b); };
  const auto sign = [](V a, V b) HWY_ATTR { return Kind == Reduction::max ? hn::And(a, b) : hn::Or(a, b); };
  V best = hn::LoadU(tag, row);
  V signs = best;
  auto has_nan = hn::IsNaN(best);
  for (std::int64_t next = 0; next < length; next += 4 * lanes) {
    V x[4];
    INLOOP_UNROLL
    for (int i = 0; i < 4; ++i) x[i] = hn::LoadU(tag, row + std::min(next, length - 4 * lanes) + i * lanes);
    best = extreme(best, extreme(extreme(x[0], x[1]), extreme(x[2], x[3])));
    signs = sign(signs, sign(sign(x[0], x[1]), sign(x[2], x[3])));
    has_nan = hn::Or(has_nan, hn::Or(hn::IsEitherNaN(x[0], x[1]), hn::IsEitherNaN(x[2], x[3])));
  }
  if (!hn::AllFalse(tag, has_nan)) return std::numeric_limits<T>::quiet_NaN();
  const T result = Kind == Reduction::max ? hn::ReduceMax(tag, best) : hn::ReduceMin(tag, best);
  const hn::RebindToSigned<decltype(tag)> integers;
  const auto negative = hn::Lt(hn::BitCast(integers, signs), hn::Zero(integers));
  const bool is_negative = Kind == Reduction::max ? hn::AllTrue(integers, negative) : !hn::AllFalse(integers, negative);
  return is_negative ? -std::abs(result) : std::abs(result);
}

template <class T, Reduction Kind>
void reduce_rows(const Rows& given) {
  const Rows r = given;
  std::int64_t row = 0;
  if constexpr (Kind != Reduction::sum) {
    for (; row < r.rows && r.length >= long_row; ++row) {
      static_cast<T*>(r.out)[row] = long_extreme<T, Kind>(static_cast<const T*>(r.in) + row * r.step, r.length);
    }
  }
  if constexpr (std::is_same_v<T, float>) {
    for (; row + 4 <= r.rows; row += 4) {
      reduce_together<4>(static_cast<float*>(r.out) + row, static_cast<const float*>(r.in) + row * r.step, r.step,
                         r.length, Combine<Kind>());
    }
  }
  for (; row < r.rows; ++row) {
    static_cast<T*>(r.out)[row] = reduce_row(static_cast<const T*>(r.in) + row * r.step, r.length, Combine<Kind>());
  }
}

/// Gives what reduce_columns() does, but reads along the rows, for a matrix that does not fit the first cache.
template <class T, Reduction Kind>
HWY_NOINLINE void stream_columns(const Rows& given) {
  const Rows r = given;
  const hn::ScalableTag<T> tag;
  const Combine<Kind> combine;
  constexpr int partials = Kind == Reduction::sum ? 8 : 1;
  constexpr std::int64_t most = 16384 / sizeof(T) / partials;
  HWY_ALIGN T partial[partials][most];
  for (std::int64_t first = 0; first < r.length; first += most) {
    const std::int64_t width = std::min(most, r.length - first);
    const auto for_each_vector = [width](const auto& use) HWY_ATTR {
      for (std::int64_t k = 0; k < width; k += lanes_of<T>) use(k);
    };
    for (T* const own : partial) {
      for_each_vector([&](std::int64_t k)
                          HWY_ATTR { hn::Store(hn::Set(tag, Combine<Kind>::template start<T>), tag, own + k); });
    }
    for (std::int64_t row = 0; row < r.rows; ++row) {
      const T* const in = static_cast<const T*>(r.in) + row * r.step + first;
      T* const own = partial[row % partials];
      for_each_vector([&](std::int64_t k) HWY_ATTR {
        hn::Store(combine(hn::Load(tag, own + k), hn::LoadU(tag, in + k)), tag, own + k);
      });
    }
    for_each_vector([&](std::int64_t k) HWY_ATTR {
      hn::Vec<decltype(tag)> values[partials];
      INLOOP_UNROLL
      for (int i = 0; i < partials; ++i) values[i] = hn::Load(tag, partial[i] + k);
      hn::StoreU(fold_halves(values, combine), tag, static_cast<T*>(r.out) + first + k);
    });
  }
}

template <class T, Reduction Kind>
void reduce_columns(const Rows& given) {
  const Rows r = given;
  // Walking down the columns of a matrix that outgrows the first cache is slower than reading it row by row.
  constexpr std::int64_t many_columns = 64;
  constexpr std::int64_t many_rows = 32;
  constexpr std::int64_t uncached_elements = 16384;
  if (r.length >= many_columns && r.rows >= many_rows && r.rows * r.length >= uncached_elements) {
    return stream_columns<T, Kind>(given);
  }
  const hn::ScalableTag<T> tag;
  const Combine<Kind> combine;
  for (std::int64_t column = 0; column < r.length; column += lanes_of<T>) {
    const T* in = static_cast<const T*>(r.in) + column;
    hn::Vec<decltype(tag)> partial[8];
    INLOOP_UNROLL
    for (auto& value : partial) value = hn::Set(tag, Combine<Kind>::template start<T>);
    std::int64_t rest = r.rows;
    if constexpr (Kind == Reduction::sum) {
      for (; rest >= 8; rest -= 8, in += 8 * r.step) {
        INLOOP_UNROLL
        for (int i = 0; i < 8; ++i) partial[i] = combine(partial[i], hn::LoadU(tag, in + i * r.step));
      }
      INLOOP_UNROLL
      for (int i = 0; i < 7; ++i) {
        if (i >= rest) break;
        partial[i] = combine(partial[i], hn::LoadU(tag, in + i * r.step));
      }
      fold_halves(partial, combine);
    } else {
      // The order does not matter to an extreme, and a pool's window is short.
      for (; rest > 0; --rest, in += r.step) partial[0] = combine(partial[0], hn::LoadU(tag, in));
    }
    hn::StoreU(partial[0], tag, static_cast<T*>(r.out) + column);
  }
}

void pick(const Rows& given, const std::int32_t* positions) {
  const Rows r = given;
  const math::Floats tag;
  const auto table = hn::SetTableIndices(tag, positions);
  for (std::int64_t row = 0; row < r.rows; ++row) {
    const auto values = hn::LoadU(tag, static_cast<const float*>(r.in) + row * r.step);
    hn::StoreU(hn::TableLookupLanes(values, table), tag, static_cast<float*>(r.out) + row * r.length);
  }
}

void rank(const std::int32_t* keys, std::int32_t count, std::int32_t* ranks) {
  const math::Integers tag;
  for (std::int32_t first = 0; first < count; first += lanes_of<float>) {
    const auto own = hn::LoadU(tag, keys + first);
    const auto position = hn::Iota(tag, first);
    const std::int32_t end = std::min<std::int32_t>(first + lanes_of<float>, count);
    const auto one = hn::Set(tag, 1);
    // An earlier key ranks ahead of an equal one.
    const auto next = hn::Add(own, one);
    auto earlier = hn::Zero(tag);
    auto ahead = hn::Zero(tag);
    for (std::int32_t j = 0; j < first; j += 2) {
      earlier = hn::MaskedAddOr(earlier, hn::Lt(hn::Set(tag, keys[j]), next), earlier, one);
      ahead = hn::MaskedAddOr(ahead, hn::Lt(hn::Set(tag, keys[j + 1]), next), ahead, one);
    }
    for (std::int32_t j = first; j < end; ++j) {
      const auto bound = hn::IfThenElse(hn::Lt(hn::Set(tag, j), position), next, own);
      earlier = hn::MaskedAddOr(earlier, hn::Lt(hn::Set(tag, keys[j]), bound), earlier, one);
    }
    for (std::int32_t j = end; j < count; ++j) {
      ahead = hn::MaskedAddOr(ahead, hn::Lt(hn::Set(tag, keys[j]), own), ahead, one);
    }
    ahead = hn::Add(ahead, earlier);
    hn::StoreU(ahead, tag, ranks + first);
  }
}

template <class T, Reduction... Kinds>
void fill_type(TypedKernels& kernels) {
  ((kernels.reduce_rows[static_cast<int>(Kinds)] = reduce_rows<T, Kinds>), ...);
  ((kernels.reduce_columns[static_cast<int>(Kinds)] = reduce_columns<T, Kinds>), ...);
}

void fill(Kernels& kernels) {
  fill_type<float, Reduction::sum, Reduction::min, Reduction::max>(kernels.float32);
  fill_type<double, Reduction::sum, Reduction::min, Reduction::max>(kernels.float64);
  kernels.pick = pick;
  kernels.rank = rank;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_reduction_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
