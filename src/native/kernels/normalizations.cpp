// Softmax and normalisation of rows.
#include <array>
#include <cmath>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/normalizations.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"
#include "native/kernels/reduce-inl.hpp"
#include "native/kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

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

/// short_softmax() of a table, with a vector of rows across the lanes. Returns how many rows it took.
template <int Classes>
std::int64_t softmax_across_lanes(const Rows& given) {
  const Rows r = given;
  constexpr int width = Classes <= 4 ? 4 : 8;
  constexpr std::int64_t lanes = lanes_of<float>;
  std::int64_t row = 0;
  for (; row + lanes <= r.rows; row += lanes) {
    const float* const in = static_cast<const float*>(r.in) + row * r.step;
    math::V x[width];
    INLOOP_UNROLL
    for (int k = 0; k < width; k += 4) load_columns(x + k, [&](std::int64_t i) { return in + i * r.step + k; });
    math::V top = x[0];
    INLOOP_UNROLL
    for (int k = 1; k < Classes; ++k) top = QuickMax()(top, x[k]);
    math::V terms[width];
    INLOOP_UNROLL
    for (int k = 0; k < width; ++k) {
      x[k] = k < Classes ? math::exp_of_negative(hn::Sub(x[k], top)) : math::set(0);
      terms[k] = x[k];
    }
    const math::V sum = fold_halves(terms, Plus());
    INLOOP_UNROLL
    for (int k = 0; k < Classes; ++k) x[k] = hn::Div(x[k], sum);
    // The results' rows would overlap, so they are copied in order.
    float results[lanes][width];
    INLOOP_UNROLL
    for (int k = 0; k < width; k += 4) store_columns(x + k, [&](std::int64_t i) { return results[i] + k; });
    float* const out = static_cast<float*>(r.out) + row * Classes;
    INLOOP_UNROLL
    for (std::int64_t i = 0; i < lanes; ++i) {
      for (int k = 0; k < width; k += 4) hn::StoreU(hn::LoadU(Four(), results[i] + k), Four(), out + i * Classes + k);
    }
  }
  return row;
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
  Rows r = given;
  if (r.rows >= lanes_of<float> && r.length >= 2 && r.length <= 8 && !logarithm) {
    static constexpr std::array by_classes = {softmax_across_lanes<2>, softmax_across_lanes<3>, softmax_across_lanes<4>,
                                              softmax_across_lanes<5>, softmax_across_lanes<6>, softmax_across_lanes<7>,
                                              softmax_across_lanes<8>};
    const std::int64_t taken = by_classes[r.length - 2](r);
    r.in = static_cast<const float*>(r.in) + taken * r.step;
    r.out = static_cast<float*>(r.out) + taken * r.length;
    r.rows -= taken;
  }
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

void fill(Kernels& kernels) {
  kernels.float32.softmax = softmax;
  kernels.float32.normalize = normalize<float>;
  kernels.float64.normalize = normalize<double>;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_normalization_kernels(Kernels& kernels, InstructionSet set) {
  INLOOP_FOR_SET(set, fill)(kernels);
}
#endif
