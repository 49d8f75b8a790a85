// The elementwise operations that have no vector kernel: integers, bools, casts, and the rarer functions.
#include <cmath>
#include <numbers>
#include <utility>

#include "core/element.hpp"
#include "native/kernels/kernels.hpp"

namespace inloop::native {
namespace {

/// Bools are held as bytes of 0 or 1; any other byte from a caller counts as true.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class T>
T load(const void* data, std::int64_t i) {
  return static_cast<T>(static_cast<const Stored<T>*>(data)[i]);
}

template <class T, class Function>
ElementKernel loop(Function /*stateless*/) {
  return [](void* out, const void* a, [[maybe_unused]] const void* b, const void*, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      if constexpr (std::is_invocable_v<Function, T>) {
        static_cast<std::invoke_result_t<Function, T>*>(out)[i] = Function{}(load<T>(a, i));
      } else {
        static_cast<std::invoke_result_t<Function, T, T>*>(out)[i] = Function{}(load<T>(a, i), load<T>(b, i));
      }
    }
  };
}

/// Computed in float64 and rounded once, a float32 result is as good as independent of the C library.
template <class T, class Function>
ElementKernel in_double(Function /*stateless*/) {
  return loop<T>([](T x) { return static_cast<T>(Function{}(static_cast<double>(x))); });
}

double sigmoid(double x) { return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
/// x times its gate, with the limit 0 at minus infinity.
double gated(double x, double gate) { return gate == 0 ? -0.0 : x * gate; }

template <class T>
ElementKernel floating_kernel(Op op) {
  switch (op) {
    case Op::exp:
      return in_double<T>([](double x) { return std::exp(x); });
    case Op::log:
      return in_double<T>([](double x) { return std::log(x); });
    case Op::erf:
      return in_double<T>([](double x) { return std::erf(x); });
    case Op::elu:
      return in_double<T>([](double x) { return x < 0 ? std::expm1(x) : x; });
    case Op::sigmoid:
      return in_double<T>([](double x) { return sigmoid(x); });
    case Op::tanh:
      return in_double<T>([](double x) { return std::tanh(x); });
    case Op::softplus:
      return in_double<T>([](double x) { return softplus(x); });
    case Op::mish:
      return in_double<T>([](double x) { return gated(x, std::tanh(softplus(x))); });
    case Op::silu:
      return in_double<T>([](double x) { return gated(x, sigmoid(x)); });
    case Op::gelu:
      return in_double<T>([](double x) { return gated(x, std::erfc(-x / std::numbers::sqrt2) / 2); });
    case Op::gelu_tanh:
      return in_double<T>(
          [](double x) { return gated(x, sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x))); });
    case Op::sin:
      return in_double<T>([](double x) { return std::sin(x); });
    case Op::cos:
      return in_double<T>([](double x) { return std::cos(x); });
    case Op::tan:
      return in_double<T>([](double x) { return std::tan(x); });
    case Op::asin:
      return in_double<T>([](double x) { return std::asin(x); });
    case Op::acos:
      return in_double<T>([](double x) { return std::acos(x); });
    case Op::atan:
      return in_double<T>([](double x) { return std::atan(x); });
    case Op::sinh:
      return in_double<T>([](double x) { return std::sinh(x); });
    case Op::cosh:
      return in_double<T>([](double x) { return std::cosh(x); });
    case Op::asinh:
      return in_double<T>([](double x) { return std::asinh(x); });
    case Op::acosh:
      return in_double<T>([](double x) { return std::acosh(x); });
    case Op::atanh:
      return in_double<T>([](double x) { return std::atanh(x); });
    case Op::pow:
      return loop<T>([](T a, T b) { return static_cast<T>(std::pow(double{a}, double{b})); });
    case Op::fmod:
      return loop<T>([](T a, T b) { return std::fmod(a, b); });
    case Op::mod:
      return loop<T>([](T a, T b) {
        const T rest = std::fmod(a, b);
        if (rest == 0) return std::copysign(T{0}, b);
        return (rest < 0) != (b < 0) ? rest + b : rest;
      });
    default:
      return nullptr;
  }
}

template <class T>
T divisor(T value) {
  if (value == 0) fail("integer division by zero");
  return value;
}

/// The lowest integer over -1 would overflow, and trap.
template <class T>
bool is_minus_one(T value) {
  return std::cmp_equal(divisor(value), -1);
}

template <class T>
bool is_negative(T value) {
  return std::cmp_less(value, 0);
}

template <class T>
T remainder(T a, T b) {
  return is_minus_one(b) ? T{0} : T(a % b);
}

/// Overflow wraps around. Each result is cast to T, since arithmetic on bytes gives an int.
template <class T, class U = std::make_unsigned_t<T>>
ElementKernel integer_kernel(Op op) {
  switch (op) {
    case Op::neg:
      return loop<T>([](T x) { return T(0 - U(x)); });
    case Op::abs:
      return loop<T>([](T x) { return is_negative(x) ? T(0 - U(x)) : x; });
    case Op::sign:
      return loop<T>([](T x) { return T(T(x > 0) - T(is_negative(x))); });
    case Op::relu:
      return loop<T>([](T x) { return std::max(x, T{0}); });
    case Op::add:
      return loop<T>([](T a, T b) { return T(U(a) + U(b)); });
    case Op::sub:
      return loop<T>([](T a, T b) { return T(U(a) - U(b)); });
    case Op::mul:
      return loop<T>([](T a, T b) { return T(U(a) * U(b)); });
    case Op::prelu:
      return loop<T>([](T a, T b) { return is_negative(a) ? T(U(a) * U(b)) : a; });
    case Op::div:
      return loop<T>([](T a, T b) { return is_minus_one(b) ? T(0 - U(a)) : T(a / b); });
    case Op::fmod:
      return loop<T>([](T a, T b) { return remainder(a, b); });
    case Op::mod:
      return loop<T>([](T a, T b) {
        const T rest = remainder(a, b);
        return rest != 0 && is_negative(rest) != is_negative(b) ? T(rest + b) : rest;
      });
    case Op::wrap_index:
      return loop<T>([](T index, T length) { return T(wrap_index(index, length)); });
    default:
      return nullptr;
  }
}

template <class T>
ElementKernel kernel_for(Op op, ElementType result) {
  switch (op) {
    case Op::cast:
      return with_native_type(result, []<class To>(To) { return loop<T>([](T x) { return cast_element<To>(x); }); });
    case Op::equal:
      return loop<T>([](T a, T b) { return a == b; });
    case Op::less:
      return loop<T>([](T a, T b) { return a < b; });
    case Op::less_equal:
      return loop<T>([](T a, T b) { return a <= b; });
    case Op::where:
      return [](void* out, const void* condition, const void* a, const void* b, std::int64_t count) {
        for (std::int64_t i = 0; i < count; ++i) {
          const T then = load<T>(a, i);
          const T otherwise = load<T>(b, i);
          static_cast<T*>(out)[i] = load<bool>(condition, i) ? then : otherwise;
        }
      };
    default:
      break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    return floating_kernel<T>(op);
  } else {
    switch (op) {
      case Op::min:
        return loop<T>([](T a, T b) { return std::min(a, b); });
      case Op::max:
        return loop<T>([](T a, T b) { return std::max(a, b); });
      case Op::bit_and:
        return loop<T>([](T a, T b) { return T(a & b); });
      case Op::bit_or:
        return loop<T>([](T a, T b) { return T(a | b); });
      case Op::bit_xor:
        return loop<T>([](T a, T b) { return T(a ^ b); });
      default:
        break;
    }
    if constexpr (!std::is_same_v<T, bool>) return integer_kernel<T>(op);
    return nullptr;
  }
}

/// A cast between the floating type T and a 16-bit one.
template <class T>
ElementKernel half_cast(ElementType from, ElementType to) {
  if (from == ElementType::float16) return loop<Float16>([](Float16 x) { return static_cast<T>(to_double(x)); });
  if (from == ElementType::bfloat16) return loop<BFloat16>([](BFloat16 x) { return static_cast<T>(to_double(x)); });
  if (to == ElementType::float16) return loop<T>([](T x) { return to_float16(x); });
  return loop<T>([](T x) { return to_bfloat16(x); });
}

}  // namespace

ElementKernel plain_kernel(Op op, ElementType type, ElementType result) {
  if (is_half(type) || is_half(result)) {
    const ElementType other = is_half(type) ? result : type;
    if (op != Op::cast || (other != ElementType::float32 && other != ElementType::float64)) return nullptr;
    return other == ElementType::float32 ? half_cast<float>(type, result) : half_cast<double>(type, result);
  }
  return with_native_type(type, [&]<class T>(T) { return kernel_for<T>(op, result); });
}

}  // namespace inloop::native
