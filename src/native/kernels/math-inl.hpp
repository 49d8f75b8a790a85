// Functions of float32 vectors. Included once for each target.
//
// The coefficients are weighted minimax fits. The errors are bounds over all of float32; a relative error
// is of the result, or of 1e-29 if that is larger. NaN gives NaN, and an infinity gives the function's limit.
#if defined(INLOOP_KERNELS_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef INLOOP_KERNELS_MATH_INL
#undef INLOOP_KERNELS_MATH_INL
#else
#define INLOOP_KERNELS_MATH_INL
#endif

#include <limits>

#include "native/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE::math {

using Floats = hn::ScalableTag<float>;
using Integers = hn::RebindToSigned<Floats>;
using V = hn::Vec<Floats>;

HWY_INLINE V set(float value) { return hn::Set(Floats(), value); }

/// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
HWY_INLINE V polynomial(V x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return set(c0);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, set(c0));
  }
}

/// exp(x) = (1 + fraction) 2^n
struct Exponential {
  /// |x| must be below 1000.
  HWY_INLINE explicit Exponential(V x) {
    // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits, here with the exponent's bias.
    const V magic = set(12582912.0F + 127);
    biased = hn::MulAdd(x, set(1.44269504F), magic);
    const V n = hn::Sub(biased, magic);
    const V r = hn::MulAdd(n, set(2.12194440e-4F), hn::NegMulAdd(n, set(0.693359375F), x));
    const V r2 = hn::Mul(r, r);
    const V high = hn::MulAdd(r2, set(1.388252979e-03F), polynomial(r, 4.166719982e-02F, 8.366522266e-03F));
    fraction = hn::MulAdd(r2, hn::MulAdd(r2, high, polynomial(r, 4.999999815e-01F, 1.666654361e-01F)), r);
  }
  /// 2^n, for n from -127, which gives 0, to 128, which gives infinity.
  HWY_INLINE V scale() const { return power_of_two(biased); }
  static HWY_INLINE V power_of_two(V of) {
    return hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Integers(), of)));
  }

  V fraction;
  V biased;
};

/// Relative error 2e-7.
HWY_INLINE V exp(V x) {
  const Exponential e(clamp(x, -104, 89));
  // The scale is applied in two steps, to reach the denormals and the largest values.
  const V shift = hn::CopySign(set(32), x);
  const V first = Exponential::power_of_two(hn::Sub(e.biased, shift));
  return hn::Mul(hn::MulAdd(e.fraction, first, first),
                 Exponential::power_of_two(hn::Add(shift, set(12582912.0F + 127))));
}

/// exp for x <= 0, which is exactly 0 below -87.7 and so spares a masked softmax the slow denormals.
HWY_INLINE V exp_of_negative(V x) {
  const Exponential e(at_least(x, set(-88)));
  return hn::MulAdd(e.fraction, e.scale(), e.scale());
}

/// log(1 + 2s / (1 - s)), for |s| <= 0.172.
HWY_INLINE V twice_atanh(V s) {
  return hn::Mul(s, polynomial(hn::Mul(s, s), 2.0F, 6.666677640e-01F, 3.997753917e-01F, 2.987179853e-01F));
}

/// Relative error 3e-7.
HWY_INLINE V log(V x) {
  const Integers integers;
  const auto tiny = hn::Lt(x, set(std::numeric_limits<float>::min()));
  const auto bits = hn::BitCast(integers, hn::Abs(hn::IfThenElse(tiny, hn::Mul(x, set(0x1p24F)), x)));
  // x = m 2^n, with m between sqrt(1/2) and sqrt(2).
  const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::Set(integers, 0x3f3504f3)));
  const V m = hn::BitCast(Floats(), hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  const V n = hn::Sub(hn::ConvertTo(Floats(), exponent), hn::IfThenElseZero(tiny, set(24)));
  const V result = hn::MulAdd(n, set(0.693147181F), twice_atanh(hn::Div(hn::Sub(m, set(1)), hn::Add(m, set(1)))));
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const V special = hn::IfThenElse(hn::Eq(x, set(0)), set(-infinity), set(std::numeric_limits<float>::quiet_NaN()));
  return hn::IfThenElse(hn::Gt(x, set(0)), hn::IfThenElse(hn::Eq(x, set(infinity)), x, result), special);
}

/// 1 + exp(-x)
HWY_INLINE V logistic_denominator(V x) {
  const Exponential e(clamp(hn::Neg(x), -30, 88.7));
  return hn::MulAdd(hn::Add(e.fraction, set(1)), e.scale(), set(1));
}

/// Relative error 3e-7.
HWY_INLINE V sigmoid(V x) { return hn::Div(set(1), logistic_denominator(x)); }

/// Relative error 3e-7 above -88, and 0 from there on.
HWY_INLINE V silu(V x) { return hn::Div(at_least(x, set(-100)), logistic_denominator(x)); }

/// Relative error 5e-7, and never beyond 1.
HWY_INLINE V tanh(V x) {
  x = clamp(x, -9.5, 9.5);
  const V z = hn::Mul(x, x);
  const V p = polynomial(z, 1.0F, 1.338396451e-01F, 3.498977303e-03F, 2.066095109e-05F, 1.341938420e-08F);
  const V q = polynomial(z, 1.0F, 4.671728599e-01F, 2.589013509e-02F, 3.291007568e-04F, 7.804551603e-07F);
  return clamp(hn::Div(hn::Mul(x, p), q), -1, 1);
}

/// Relative error 3e-7.
HWY_INLINE V erf(V x) {
  const V t = at_most(hn::Abs(x), set(4));
  const V near = hn::Mul(t, polynomial(hn::Mul(t, t), 1.128379166e+00F, -3.761262582e-01F, 1.128358513e-01F,
                                       -2.685381107e-02F, 5.188325927e-03F, -8.010177043e-04F, 7.853802652e-05F));
  const V log_erfc = polynomial(hn::Sub(t, set(1)), -1.849605530e+00F, -2.638965549e+00F, -8.431353693e-01F,
                                -4.142454099e-02F, 9.749331305e-03F, -1.713612538e-03F, 1.542309934e-04F);
  return hn::CopySign(hn::IfThenElse(hn::Gt(t, set(1)), hn::Sub(set(1), exp_of_negative(log_erfc)), near), x);
}

/// relu(x) - |x| Q(|x|), where the normal tail Q is the 16th power of a polynomial. Error 1.5e-6 times max(1, |x|),
/// and for negative x also within 1e-7 plus 3e-4 of the result, which is about what 1 + erf loses there in float32.
HWY_INLINE V gelu(V x) {
  const V t = at_most(hn::Abs(x), set(8));
  V tail = polynomial(t, 9.576038122e-01F, -4.776924103e-02F, -1.778407954e-02F, -1.386231859e-03F, 6.902783643e-04F,
                      -4.550663652e-05F);
  INLOOP_UNROLL
  for (int i = 0; i < 4; ++i) tail = hn::Mul(tail, tail);
  // An integer maximum is the ReLU of any number, and runs on other ports. A NaN comes through t.
  const V positive = hn::BitCast(Floats(), hn::Max(hn::BitCast(Integers(), x), hn::Zero(Integers())));
  return hn::NegMulAdd(t, tail, positive);
}

/// Error 3e-7 times max(1, |x|).
HWY_INLINE V gelu_tanh(V x) {
  x = at_least(x, set(-100));
  return hn::Div(x, logistic_denominator(hn::Mul(x, polynomial(hn::Mul(x, x), 1.59576912F, 0.0713548163F))));
}

/// With alpha 1. Relative error 3e-7.
HWY_INLINE V elu(V x) {
  const Exponential e(clamp(x, -30, 0));
  return hn::IfThenElse(hn::Lt(x, set(0)), hn::MulAdd(e.fraction, e.scale(), hn::Sub(e.scale(), set(1))), x);
}

/// x tanh(softplus(x)), which is x n / (n + 2) for n = e (e + 2) and e = exp(x). Relative error 6e-7 above -87.
HWY_INLINE V mish(V x) {
  const Exponential power(clamp(x, -88, 20));
  const V e = hn::MulAdd(power.fraction, power.scale(), power.scale());
  const V n = hn::Mul(e, hn::Add(e, set(2)));
  return hn::Mul(at_least(x, set(-100)), hn::Div(n, hn::Add(n, set(2))));
}

/// Relative error 5e-7.
HWY_INLINE V softplus(V x) {
  const V e = exp_of_negative(hn::Neg(hn::Abs(x)));
  // log(1 + e), taken from log(2) once e is beyond the range of the series.
  const auto large = hn::Gt(e, set(0.41421356F));
  const V s = hn::Div(hn::IfThenElse(large, hn::Sub(e, set(1)), e), hn::Add(e, hn::IfThenElse(large, set(3), set(2))));
  return hn::Add(relu(x), hn::Add(twice_atanh(s), hn::IfThenElseZero(large, set(0.693147181F))));
}

}  // namespace inloop::native::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
