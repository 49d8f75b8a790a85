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
  const hn::ScalableTag<T> tag;
  constexpr std::int64_t lanes = lanes_of<T>;
  const T* const x = static_cast<const T*>(a);
  T* const y = static_cast<T*>(out);
  std::int64_t i = 0;
  // Four at a time, since a long chain of dependent operations would leave the units idle.
  for (; i + 3 * lanes < count; i += 4 * lanes) {
    Vector<T> values[4];
    INLOOP_UNROLL
    for (int j = 0; j < 4; ++j) values[j] = Function(hn::LoadU(tag, x + i + j * lanes));
    INLOOP_UNROLL
    for (int j = 0; j < 4; ++j) hn::StoreU(values[j], tag, y + i + j * lanes);
  }
  for (; i < count; i += lanes) hn::StoreU(Function(hn::LoadU(tag, x + i)), tag, y + i);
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
