// Elementwise operations on floating values.
#include <algorithm>
#include <cmath>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

// After foreach_target.h, which includes this file once for each target.
#include <hwy/contrib/math/math-inl.h>

#include "native/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T, Vector<T> (*Function)(Vector<T>)>
void unary(void* out, const void* a, const void* /*b*/, const void* /*c*/, std::int64_t count) {
  transform(static_cast<T*>(out), static_cast<const T*>(a), count, [](Vector<T> x) HWY_ATTR { return Function(x); });
}

template <class T, Op Which>
HWY_INLINE Vector<T> of_one(Vector<T> x) {
  if constexpr (Which == Op::neg) return hn::Neg(x);
  if constexpr (Which == Op::abs) return hn::Abs(x);
  if constexpr (Which == Op::floor) return hn::Floor(x);
  if constexpr (Which == Op::ceil) return hn::Ceil(x);
  if constexpr (Which == Op::round) return hn::Round(x);
  if constexpr (Which == Op::sqrt) return hn::Sqrt(x);
  if constexpr (Which == Op::relu) return relu(x);
  if constexpr (Which == Op::sign) {
    return hn::IfThenElse(hn::Gt(hn::Abs(x), splat(x, 0)), hn::CopySign(splat(x, 1), x), hn::Abs(x));
  }
}

/// One of Highway's functions up to a limit of |x|, and the C library's beyond it and for NaN.
template <class T, Op Which>
HWY_INLINE Vector<T> within_range(Vector<T> x) {
  const hn::ScalableTag<T> tag;
  constexpr T limit = Which == Op::sin || Which == Op::cos ? 100 : Which == Op::atan ? 1e30 : 700;
  const auto inside = hn::Le(hn::Abs(x), hn::Set(tag, limit));
  Vector<T> y = hn::IfThenElseZero(inside, x);
  if constexpr (Which == Op::sin) y = hn::Sin(tag, y);
  if constexpr (Which == Op::cos) y = hn::Cos(tag, y);
  if constexpr (Which == Op::atan) y = hn::Atan(tag, y);
  if constexpr (Which == Op::exp) y = hn::Exp(tag, y);
  if constexpr (Which == Op::tanh) y = hn::Tanh(tag, y);
  if constexpr (Which == Op::sigmoid) y = hn::Div(splat(y, 1), hn::Add(splat(y, 1), hn::Exp(tag, hn::Neg(y))));
  if (HWY_LIKELY(hn::AllTrue(tag, inside))) return y;
  T values[lanes_of<T>];
  hn::StoreU(hn::IfThenZeroElse(inside, x), tag, values);
  plain_kernel(Which, element_type_of<T>, element_type_of<T>)(values, values, nullptr, nullptr, lanes_of<T>);
  return hn::IfThenElse(inside, y, hn::LoadU(tag, values));
}

template <class T, Op... Which>
void add_within_range(TypedKernels& kernels) {
  ((kernels.elementwise[static_cast<int>(Which)] = unary<T, within_range<T, Which>>), ...);
}

/// Through exp and log in float64, and the C library's pow where an operand is not finite or the result is special.
void power(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> tag;
  for (std::int64_t i = 0; i < count; i += lanes_of<double>) {
    const auto x = hn::LoadU(tag, static_cast<const float*>(a) + i);
    const auto y = hn::LoadU(tag, static_cast<const float*>(b) + i);
    const auto zero = hn::Zero(tag);
    const auto one = splat(x, 1);
    const auto is_whole = hn::Eq(hn::Floor(y), y);
    const auto is_zero = hn::Eq(x, zero);
    const auto is_real =
        hn::Or(hn::Or(hn::Gt(x, zero), hn::And(hn::Lt(x, zero), is_whole)), hn::And(is_zero, hn::Gt(y, zero)));
    const auto usual = hn::And(is_real, hn::And(hn::IsFinite(x), hn::IsFinite(y)));
    const auto base = hn::PromoteTo(wide, hn::IfThenElse(hn::AndNot(is_zero, usual), hn::Abs(x), one));
    const auto exponent = hn::Mul(hn::PromoteTo(wide, hn::IfThenElseZero(usual, y)), hn::Log(wide, base));
    const auto size = hn::IfThenZeroElse(is_zero, hn::DemoteTo(tag, hn::Exp(wide, clamp(exponent, -200, 200))));
    const auto half = hn::Mul(y, splat(y, 0.5));
    auto result = hn::IfThenElse(hn::And(is_whole, hn::Ne(hn::Floor(half), half)), hn::CopySign(size, x), size);
    if (HWY_UNLIKELY(!hn::AllTrue(tag, usual))) {
      float values[lanes_of<double>];
      plain_kernel(Op::pow, ElementType::float32, ElementType::float32)(
          values, static_cast<const float*>(a) + i, static_cast<const float*>(b) + i, nullptr, lanes_of<double>);
      result = hn::IfThenElse(usual, result, hn::LoadU(tag, values));
    }
    hn::StoreU(result, tag, static_cast<float*>(out) + i);
  }
}

template <Op Which, class V>
HWY_INLINE V of_two(V a, V b) {
  if constexpr (Which == Op::add) return hn::Add(a, b);
  if constexpr (Which == Op::sub) return hn::Sub(a, b);
  if constexpr (Which == Op::mul) return hn::Mul(a, b);
  if constexpr (Which == Op::div) return hn::Div(a, b);
  if constexpr (Which == Op::min) return smaller(a, b);
  if constexpr (Which == Op::max) return larger(a, b);
  if constexpr (Which == Op::prelu) return prelu(a, b);
}

template <class T, Op Which>
void binary(void* out, const void* a, const void* b, const void* /*c*/, std::int64_t count) {
  const hn::ScalableTag<T> tag;
  for (std::int64_t i = 0; i < count; i += lanes_of<T>) {
    const auto result =
        of_two<Which>(hn::LoadU(tag, static_cast<const T*>(a) + i), hn::LoadU(tag, static_cast<const T*>(b) + i));
    hn::StoreU(result, tag, static_cast<T*>(out) + i);
  }
}

void where(void* out, const void* condition, const void* a, const void* b, std::int64_t count) {
  const math::Floats tag;
  const hn::Rebind<std::uint8_t, math::Floats> bytes;
  for (std::int64_t i = 0; i < count; i += lanes_of<float>) {
    const auto flags =
        hn::PromoteTo(math::Integers(), hn::LoadU(bytes, static_cast<const std::uint8_t*>(condition) + i));
    const auto is_false = hn::RebindMask(tag, hn::Eq(flags, hn::Zero(math::Integers())));
    hn::StoreU(hn::IfThenElse(is_false, hn::LoadU(tag, static_cast<const float*>(b) + i),
                              hn::LoadU(tag, static_cast<const float*>(a) + i)),
               tag, static_cast<float*>(out) + i);
  }
}

template <class T, Op... Which>
void add(TypedKernels& kernels) {
  (
      [&] {
        if constexpr (arity(Which) == 1) {
          kernels.elementwise[static_cast<int>(Which)] = unary<T, of_one<T, Which>>;
        } else {
          kernels.elementwise[static_cast<int>(Which)] = binary<T, Which>;
        }
      }(),
      ...);
}

template <class T>
void add_exact(TypedKernels& kernels) {
  kernels.lanes = lanes_of<T>;
  add<T, Op::neg, Op::abs, Op::floor, Op::ceil, Op::round, Op::sqrt, Op::relu, Op::sign, Op::add, Op::sub, Op::mul,
      Op::div, Op::min, Op::max, Op::prelu>(kernels);
}

void fill(Kernels& kernels) {
  add_exact<float>(kernels.float32);
  add_exact<double>(kernels.float64);
  add_within_range<float, Op::sin, Op::cos, Op::atan>(kernels.float32);
  add_within_range<double, Op::exp, Op::tanh, Op::sigmoid>(kernels.float64);
  ElementKernel* const table = kernels.float32.elementwise;
  table[static_cast<int>(Op::exp)] = unary<float, math::exp>;
  table[static_cast<int>(Op::log)] = unary<float, math::log>;
  table[static_cast<int>(Op::erf)] = unary<float, math::erf>;
  table[static_cast<int>(Op::elu)] = unary<float, math::elu>;
  table[static_cast<int>(Op::sigmoid)] = unary<float, math::sigmoid>;
  table[static_cast<int>(Op::tanh)] = unary<float, math::tanh>;
  table[static_cast<int>(Op::softplus)] = unary<float, math::softplus>;
  table[static_cast<int>(Op::silu)] = unary<float, math::silu>;
  table[static_cast<int>(Op::gelu)] = unary<float, math::gelu>;
  table[static_cast<int>(Op::gelu_tanh)] = unary<float, math::gelu_tanh>;
  table[static_cast<int>(Op::mish)] = unary<float, math::mish>;
  table[static_cast<int>(Op::pow)] = power;
  table[static_cast<int>(Op::where)] = where;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_elementwise_kernels(Kernels& kernels, InstructionSet set) {
  INLOOP_FOR_SET(set, fill)(kernels);
}
#endif
