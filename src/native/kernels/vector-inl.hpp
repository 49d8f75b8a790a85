// Vector helpers that give the same bits on every target. Included once for each target.
#if defined(INLOOP_KERNELS_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef INLOOP_KERNELS_VECTOR_INL
#undef INLOOP_KERNELS_VECTOR_INL
#else
#define INLOOP_KERNELS_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Loops over arrays of vectors must be unrolled, or the arrays leave the registers.
#define INLOOP_UNROLL _Pragma("GCC unroll 16")

template <class T>
inline constexpr std::int64_t lanes_of = hn::MaxLanes(hn::ScalableTag<T>());

template <class V>
HWY_INLINE V splat(V /*like*/, double value) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}

/// Keeps the compiler from loading a vector again for each of its uses.
template <class V>
HWY_INLINE V in_register(V value) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// A NaN in x passes through these. On x86 that is what the instruction does with its second operand.
template <class V>
HWY_INLINE V at_least(V x, V bound) {
  return HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128 ? hn::Max(bound, x) : hn::IfThenElse(hn::Gt(bound, x), bound, x);
}
template <class V>
HWY_INLINE V at_most(V x, V bound) {
  return HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128 ? hn::Min(bound, x) : hn::IfThenElse(hn::Lt(bound, x), bound, x);
}
template <class V>
HWY_INLINE V clamp(V x, double low, double high) {
  return at_most(at_least(x, splat(x, low)), splat(x, high));
}

// A NaN in either operand passes through these.
template <class V>
HWY_INLINE V larger(V a, V b) {
  return hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b));
}
template <class V>
HWY_INLINE V smaller(V a, V b) {
  return hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b));
}

template <class V>
HWY_INLINE V relu(V x) {
  return at_least(x, splat(x, 0));
}
template <class V>
HWY_INLINE V prelu(V x, V slope) {
  return hn::IfThenElse(hn::Lt(x, splat(x, 0)), hn::Mul(x, slope), x);
}

/// y = function(x), in whole vectors.
template <class T, class Function>
HWY_INLINE void transform(T* y, const T* x, std::int64_t count, const Function& function) {
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t lanes = lanes_of<T>;
  std::int64_t i = 0;
  // Four at a time, since a long chain of dependent operations would leave the units idle.
  for (; i + 3 * lanes < count; i += 4 * lanes) {
    hn::Vec<decltype(tag)> values[4];
    INLOOP_UNROLL
    for (int j = 0; j < 4; ++j) values[j] = function(hn::LoadU(tag, x + i + j * lanes));
    INLOOP_UNROLL
    for (int j = 0; j < 4; ++j) hn::StoreU(values[j], tag, y + i + j * lanes);
  }
  for (; i < count; i += lanes) hn::StoreU(function(hn::LoadU(tag, x + i)), tag, y + i);
}

struct Plus {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Add(a, b);
  }
};

/// Combines the second half of the values with the first, and so on, until one is left.
template <int Count, class V, class Combine>
HWY_INLINE V fold_halves(V (&values)[Count], const Combine& combine) {
  INLOOP_UNROLL
  for (int half = Count / 2; half > 0; half /= 2) {
    INLOOP_UNROLL
    for (int i = 0; i < half; ++i) values[i] = combine(values[i], values[i + half]);
  }
  return values[0];
}

/// The same, across the lanes of one vector.
template <class V, class Combine>
HWY_INLINE hn::TFromV<V> fold_lanes(V value, const Combine& combine) {
  if constexpr (hn::MaxLanes(hn::DFromV<V>()) == 1) {
    return hn::GetLane(value);
  } else {
    const hn::Half<hn::DFromV<V>> half;
    return fold_lanes(combine(hn::LowerHalf(half, value), hn::UpperHalf(half, value)), combine);
  }
}

/// Eight partial results along a row, however many vectors that takes.
template <class T>
struct Eight {
  using Tag = hn::CappedTag<T, 8>;
  using V = hn::Vec<Tag>;
  static constexpr int lanes = hn::MaxLanes(Tag());
  static constexpr int vectors = 8 / lanes;

  /// For `Count` reductions at once: takes `partial = step(partial, k, which)` for each vector of positions from k, and
  /// combines each one's vectors.
  template <int Count, class Step, class Combine>
  static HWY_INLINE void gather(V (&results)[Count], std::int64_t length, T start, const Step& step,
                                const Combine& combine) {
    const Tag tag;
    V partial[Count][vectors];
#define INLOOP_EACH_RESULT INLOOP_UNROLL for (int j = 0; j < Count; ++j)
    INLOOP_UNROLL
    for (int i = 0; i < vectors; ++i) INLOOP_EACH_RESULT partial[j][i] = hn::Set(tag, start);
    std::int64_t k = 0;
    for (; k + 8 <= length; k += 8) {
      INLOOP_UNROLL
      for (int i = 0; i < vectors; ++i) INLOOP_EACH_RESULT partial[j][i] = step(partial[j][i], k + i * lanes, j);
    }
    INLOOP_UNROLL
    for (int i = 0; i < vectors; ++i, k += lanes) {
      if (k >= length) break;
      INLOOP_EACH_RESULT partial[j][i] =
          hn::IfThenElse(hn::FirstN(tag, length - k), step(partial[j][i], k, j), partial[j][i]);
    }
    INLOOP_EACH_RESULT results[j] = fold_halves(partial[j], combine);
#undef INLOOP_EACH_RESULT
  }

  /// One whole reduction, with `partial = step(partial, k)`.
  template <class Step, class Combine>
  static HWY_INLINE T reduce(std::int64_t length, T start, const Step& step, const Combine& combine) {
    V result[1];
    gather(result, length, start, [&](V partial, std::int64_t k, int) HWY_ATTR { return step(partial, k); }, combine);
    return fold_lanes(result[0], combine);
  }

  static HWY_INLINE V load(const T* data) { return hn::LoadU(Tag(), data); }
};

using Four = hn::FixedTag<float, 4>;

/// fold_lanes() of each of up to four vectors of Eight<float>, side by side.
template <int Count, class V, class Combine>
HWY_INLINE hn::Vec<Four> fold_four(const V (&values)[Count], const Combine& combine) {
  const Four tag;
  const auto quad = [&](int which) HWY_ATTR {
    const V value = values[which < Count ? which : 0];
    if constexpr (Eight<float>::lanes == 4) {
      return value;
    } else {
      return combine(hn::LowerHalf(tag, value), hn::UpperHalf(tag, value));
    }
  };
  const auto pair = [&](hn::Vec<Four> a, hn::Vec<Four> b)
                        HWY_ATTR { return combine(hn::InterleaveLower(tag, a, b), hn::InterleaveUpper(tag, a, b)); };
  return pair(pair(quad(0), quad(2)), pair(quad(1), quad(3)));
}

}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
