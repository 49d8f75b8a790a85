// Reductions, softmax and normalisation.
#include <algorithm>
#include <cmath>
#include <limits>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/reductions.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

template <Reduction Kind>
struct Combine {
  template <class T>
  static constexpr T start =
      Kind == Reduction::sum ? 0 : std::numeric_limits<T>::infinity() * (Kind == Reduction::min ? 1 : -1);

  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    if constexpr (Kind == Reduction::sum) return hn::Add(a, b);
    return Kind == Reduction::min ? smaller(a, b) : larger(a, b);
  }
};

template <class T, class Operation>
HWY_INLINE T reduce_row(const T* row, std::int64_t length, const Operation& combine) {
  const auto step = [&](auto partial, std::int64_t k) HWY_ATTR { return combine(partial, Eight<T>::load(row + k)); };
  return Eight<T>::reduce(length, Operation::template start<T>, step, combine);
}

/// reduce_row() of one row, or of four at once.
template <int Count, class Operation>
HWY_INLINE void reduce_together(float* results, const float* rows, std::int64_t row_step, std::int64_t length,
                                const Operation& combine) {
  if constexpr (Count == 1) {
    results[0] = reduce_row(rows, length, combine);
  } else {
    const auto step = [&](auto partial, std::int64_t k, int i)
                          HWY_ATTR { return combine(partial, Eight<float>::load(rows + i * row_step + k)); };
    Eight<float>::V partial[4];
    Eight<float>::gather(partial, length, Operation::template start<float>, step, combine);
    hn::StoreU(fold_four(partial, combine), Four(), results);
  }
}

template <class T, Reduction Kind>
void reduce_rows(const Rows& given) {
  const Rows r = given;
  std::int64_t row = 0;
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
  if (r.length >= 64 && r.rows >= 32 && r.rows * r.length >= 16384) return stream_columns<T, Kind>(given);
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

/// A maximum that may lose a NaN, which a softmax meets again in its sum.
struct QuickMax : Combine<Reduction::max> {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return at_least(a, b);
  }
};

/// Rows of a few classes, each in one register from start to end. Folding the lanes sums in the order of Eight.
template <bool Logarithm>
HWY_INLINE void short_softmax(const Rows& r) {
  const math::Floats tag;
  const auto inside = hn::FirstN(tag, r.length);
  for (std::int64_t row = 0; row < r.rows; ++row) {
    const auto x = hn::IfThenElse(inside, hn::LoadU(tag, static_cast<const float*>(r.in) + row * r.step),
                                  math::set(QuickMax::start<float>));
    const auto shifted = hn::Sub(x, math::set(fold_lanes(x, QuickMax())));
    const auto e = math::exp_of_negative(shifted);
    const auto sum = math::set(fold_lanes(e, Plus()));
    hn::StoreU(Logarithm ? hn::Sub(shifted, math::log(sum)) : hn::Div(e, sum), tag,
               static_cast<float*>(r.out) + row * r.length);
  }
}

/// Longer rows are multiplied by the reciprocal of their sum. No instruction set has a longer short_softmax().
constexpr std::int64_t longest_divided = 16;
static_assert(lanes_of<float> <= longest_divided);

/// Multiplies `count` values, and keeps those after them.
HWY_INLINE void scale_row(float* values, std::int64_t count, math::V factor) {
  const math::Floats tag;
  const std::int64_t whole = count & -lanes_of<float>;
  transform(values, values, whole, [factor](math::V value) HWY_ATTR { return hn::Mul(value, factor); });
  if (whole == count) return;
  const auto last = hn::LoadU(tag, values + whole);
  hn::StoreU(hn::IfThenElse(hn::FirstN(tag, count - whole), hn::Mul(last, factor), last), tag, values + whole);
}

/// `Count` rows side by side, since each of a row's reductions waits for its own last step. Rows that are divided
/// come one at a time.
template <int Count>
HWY_INLINE void softmax_of_rows(const Rows& r, std::int64_t row, bool logarithm) {
  const float* const x = static_cast<const float*>(r.in) + row * r.step;
  float* const y = static_cast<float*>(r.out) + row * r.length;
  float tops[Count];
  float sums[Count];
  reduce_together<Count>(tops, x, r.step, r.length, QuickMax());
  for (int i = 0; i < Count; ++i) {
    const auto top = math::set(tops[i]);
    std::int64_t k = 0;
    transform(y + i * r.length, x + i * r.step, r.length, [&](math::V value) HWY_ATTR {
      if constexpr (Count > 1) {
        // The next rows come from memory while these keep the CPU busy.
        __builtin_prefetch(x + (i + Count) * r.step + k);
        __builtin_prefetch(y + (i + Count) * r.length + k, 1);
        k += lanes_of<float>;
      }
      return math::exp_of_negative(hn::Sub(value, top));
    });
  }
  reduce_together<Count>(sums, y, r.length, r.length, Combine<Reduction::sum>());
  for (int i = 0; i < Count; ++i) {
    float* const out = y + i * r.length;
    const auto sum = math::set(sums[i]);
    if (logarithm) {
      const auto top = math::set(tops[i]);
      const auto log_sum = math::log(sum);
      transform(out, x + i * r.step, r.length,
                [&](math::V value) HWY_ATTR { return hn::Sub(hn::Sub(value, top), log_sum); });
    } else if (Count == 1 && r.length <= longest_divided) {
      transform(out, out, r.length, [sum](math::V value) HWY_ATTR { return hn::Div(value, sum); });
    } else {
      scale_row(out, r.length, hn::Div(math::set(1), sum));
    }
  }
}

void softmax(const Rows& given, bool logarithm) {
  const Rows r = given;
  if (r.length <= lanes_of<float>) return logarithm ? short_softmax<true>(r) : short_softmax<false>(r);
  std::int64_t row = 0;
  for (; row + 4 <= r.rows && r.length > longest_divided; row += 4) softmax_of_rows<4>(r, row, logarithm);
  for (; row < r.rows; ++row) softmax_of_rows<1>(r, row, logarithm);
}

template <class T>
void normalize(const Rows& given, const Normalization& how) {
  const Rows r = given;
  const hn::ScalableTag<T> tag;
  const auto* const scale = static_cast<const T*>(how.scale);
  const auto* const shift = static_cast<const T*>(how.shift);
  const auto count = static_cast<T>(r.length);
  for (std::int64_t row = 0; row < r.rows; ++row) {
    const T* const x = static_cast<const T*>(r.in) + row * r.step;
    T* const y = static_cast<T*>(r.out) + row * r.length;
    const T mean = how.centre ? reduce_row(x, r.length, Combine<Reduction::sum>()) / count : 0;
    const auto add_square = [&](auto sum, std::int64_t k) HWY_ATTR {
      const auto deviation = hn::Sub(Eight<T>::load(x + k), splat(sum, mean));
      return hn::MulAdd(deviation, deviation, sum);
    };
    const T variance = Eight<T>::reduce(r.length, 0, add_square, Plus()) / count;
    const auto factor = hn::Set(tag, 1 / std::sqrt(variance + static_cast<T>(how.epsilon)));
    for (std::int64_t k = 0; k < r.length; k += lanes_of<T>) {
      auto value = hn::Mul(hn::Sub(hn::LoadU(tag, x + k), hn::Set(tag, mean)), factor);
      if (scale) value = hn::Mul(value, hn::LoadU(tag, scale + k));
      if (shift) value = hn::Add(value, hn::LoadU(tag, shift + k));
      hn::StoreU(value, tag, y + k);
    }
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
    auto ahead = hn::Zero(tag);
    for (std::int32_t j = 0; j < count; ++j) {
      // A true mask is -1, so an earlier key ranks ahead of an equal one.
      const auto other = hn::Add(hn::Set(tag, keys[j]), hn::VecFromMask(tag, hn::Lt(hn::Set(tag, j), position)));
      ahead = hn::Sub(ahead, hn::VecFromMask(tag, hn::Lt(other, own)));
    }
    hn::StoreU(ahead, tag, ranks + first);
  }
}

template <class T, Reduction... Kinds>
void fill_type(TypedKernels& kernels) {
  ((kernels.reduce_rows[static_cast<int>(Kinds)] = reduce_rows<T, Kinds>), ...);
  ((kernels.reduce_columns[static_cast<int>(Kinds)] = reduce_columns<T, Kinds>), ...);
  kernels.normalize = normalize<T>;
}

void fill(Kernels& kernels) {
  fill_type<float, Reduction::sum, Reduction::min, Reduction::max>(kernels.float32);
  fill_type<double, Reduction::sum, Reduction::min, Reduction::max>(kernels.float64);
  kernels.float32.softmax = softmax;
  kernels.pick = pick;
  kernels.rank = rank;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_reduction_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
