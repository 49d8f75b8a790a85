// The operators and functions of formulas.
#include "columns/formula/functions.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/text.hpp"

namespace inloop::detail::columns {
namespace {

template <class T, class Operation>
void kernel(T* a, const T* b, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (std::is_invocable_v<Operation, T>) {
      a[i] = static_cast<T>(Operation{}(a[i]));
    } else {
      a[i] = static_cast<T>(Operation{}(a[i], b[i]));
    }
  }
}

using Result = Function::Result;

template <class Real>
constexpr Function real(std::string_view name, Real /*operation*/, Result result = Result::number) {
  return {name, std::is_invocable_v<Real, double> ? 1 : 2, result, kernel<double, Real>, nullptr};
}

template <class Real, class Whole>
constexpr Function both(std::string_view name, Real operation, Whole /*whole*/, Result result = Result::number) {
  Function function = real(name, operation, result);
  function.integers = kernel<Integer, Whole>;
  return function;
}

template <class Compare>
constexpr Function comparison(std::string_view name, Compare compare) {
  return both(name, compare, compare, Result::truth);
}

template <class Whole>
constexpr Function bitwise(std::string_view name, Whole /*whole*/) {
  return {name, 2, Result::number, nullptr, kernel<Integer, Whole>};
}

Integer checked(Integer value, bool overflowed = false) {
  if (overflowed || !fits_64_bits(value)) fail("an integer needs more than 64 bits");
  return value;
}

Integer multiply(Integer a, Integer b) {
  Integer product = 0;
  const bool overflowed = __builtin_mul_overflow(a, b, &product);
  return checked(product, overflowed);
}

/// With the sign of `a`, as in C++.
Integer remainder(Integer a, Integer b) {
  if (b == 0) fail("an integer is divided by zero");
  if ((a | b) >> 32 == 0) return static_cast<std::uint32_t>(a) % static_cast<std::uint32_t>(b);
  if ((a | b) >> 64 == 0) return static_cast<std::uint64_t>(a) % static_cast<std::uint64_t>(b);
  return a % b;
}

/// `exponent` is not negative.
Integer power(Integer base, Integer exponent) {
  Integer result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result = multiply(result, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return result;
}

int shift(Integer bits) {
  if (bits < 0 || bits > 63) fail("a shift must be by 0 to 63 bits, not ", to_text(bits));
  return static_cast<int>(bits);
}

double wrap(double angle) {
  return std::abs(angle) <= std::numbers::pi ? angle : std::remainder(angle, 2 * std::numbers::pi);
}

/// TVector2's, for which π becomes -π.
double wrap_below_pi(double angle) {
  const double wrapped = wrap(angle);
  return wrapped == std::numbers::pi ? -wrapped : wrapped;
}

double root_atan2(double y, double x) {
  if (x != 0) return std::atan2(y, x);
  return y == 0 ? 0 : y > 0 ? std::numbers::pi / 2 : -std::numbers::pi / 2;
}

// TTreeFormula casts without looking at the range. These are x86's results.
std::int64_t as_signed(double a) { return a >= -0x1p63 && a < 0x1p63 ? static_cast<std::int64_t>(a) : INT64_MIN; }
std::uint64_t as_bits(double a) {
  constexpr std::uint64_t top = std::uint64_t{1} << 63U;
  return a >= 0x1p63 ? static_cast<std::uint64_t>(as_signed(a - 0x1p63)) ^ top
                     : static_cast<std::uint64_t>(as_signed(a));
}

constexpr auto least = [](Integer a, Integer b) { return std::min(a, b); };
constexpr auto greatest = [](Integer a, Integer b) { return std::max(a, b); };
constexpr auto same = [](Integer a) { return a; };

constexpr std::array functions = {
    both("+", std::plus(), [](Integer a, Integer b) { return checked(a + b); }),
    both("-", std::minus(), [](Integer a, Integer b) { return checked(a - b); }),
    both("*", std::multiplies(), [](Integer a, Integer b) { return multiply(a, b); }),
    real("/", std::divides()),
    both("unary -", std::negate(), [](Integer a) { return checked(-a); }),
    both(
        "fmod", [](double a, double b) { return std::fmod(a, b); },
        [](Integer a, Integer b) { return remainder(a, b); }),
    both(
        "pow", [](double a, double b) { return std::pow(a, b); }, [](Integer a, Integer b) { return power(a, b); }),
    comparison("<", std::less()),
    comparison("<=", std::less_equal()),
    comparison(">", std::greater()),
    comparison(">=", std::greater_equal()),
    comparison("==", std::equal_to()),
    comparison("!=", std::not_equal_to()),
    bitwise("&", std::bit_and()),
    bitwise("|", std::bit_or()),
    bitwise("<<", [](Integer a, Integer b) { return multiply(a, Integer{1} << shift(b)); }),
    bitwise(">>", [](Integer a, Integer b) { return a >> shift(b); }),
    both(
        "abs", [](double a) { return std::abs(a); }, [](Integer a) { return a < 0 ? -a : a; }),
    both(
        "min", [](double a, double b) { return a < b || std::isnan(a) ? a : b; }, least),
    both(
        "max", [](double a, double b) { return a > b || std::isnan(a) ? a : b; }, greatest),
    // These differ from those two, and from one another, in what they make of NaN.
    both(
        "fmin", [](double a, double b) { return std::fmin(a, b); }, least),
    both(
        "fmax", [](double a, double b) { return std::fmax(a, b); }, greatest),
    both(
        "std::min", [](double a, double b) { return std::min(a, b); }, least),
    both(
        "std::max", [](double a, double b) { return std::max(a, b); }, greatest),
    both(
        "TMath::Min", [](double a, double b) { return a <= b ? a : b; }, least),
    both(
        "TMath::Max", [](double a, double b) { return a >= b ? a : b; }, greatest),
    real("TMath::ATan2", [](double a, double b) { return root_atan2(a, b); }),
    real("TVector2::Phi_mpi_pi", [](double a) { return wrap_below_pi(a); }),
    both(
        "sq", [](double a) { return a * a; }, [](Integer a) { return multiply(a, a); }),
    both(
        "sign", [](double a) { return a > 0 ? 1 : (a < 0 ? -1 : a); },
        [](Integer a) { return std::clamp<Integer>(a, -1, 1); }),
    both(
        "floor", [](double a) { return std::floor(a); }, same),
    both(
        "ceil", [](double a) { return std::ceil(a); }, same),
    both(
        "round", [](double a) { return std::round(a); }, same),
    both(
        "trunc", [](double a) { return std::trunc(a); }, same),
    both(
        "int", [](double a) { return std::trunc(a); }, same, Result::integer),
    real("double", [](double a) { return a; }),
    real("float", [](double a) { return static_cast<float>(a); }),
    real("copysign", [](double a, double b) { return std::copysign(a, b); }),
    real("sqrt", [](double a) { return std::sqrt(a); }),
    real("cbrt", [](double a) { return std::cbrt(a); }),
    real("hypot", [](double a, double b) { return std::hypot(a, b); }),
    real("exp", [](double a) { return std::exp(a); }),
    real("exp2", [](double a) { return std::exp2(a); }),
    real("expm1", [](double a) { return std::expm1(a); }),
    real("log", [](double a) { return std::log(a); }),
    real("log2", [](double a) { return std::log2(a); }),
    real("log10", [](double a) { return std::log10(a); }),
    real("log1p", [](double a) { return std::log1p(a); }),
    real("sin", [](double a) { return std::sin(a); }),
    real("cos", [](double a) { return std::cos(a); }),
    real("tan", [](double a) { return std::tan(a); }),
    real("asin", [](double a) { return std::asin(a); }),
    real("acos", [](double a) { return std::acos(a); }),
    real("atan", [](double a) { return std::atan(a); }),
    real("atan2", [](double a, double b) { return std::atan2(a, b); }),
    real("sinh", [](double a) { return std::sinh(a); }),
    real("cosh", [](double a) { return std::cosh(a); }),
    real("tanh", [](double a) { return std::tanh(a); }),
    real("asinh", [](double a) { return std::asinh(a); }),
    real("acosh", [](double a) { return std::acosh(a); }),
    real("atanh", [](double a) { return std::atanh(a); }),
    real("erf", [](double a) { return std::erf(a); }),
    real("erfc", [](double a) { return std::erfc(a); }),
    real("phi_mpi_pi", [](double a) { return wrap(a); }),
    real(
        "isnan", [](double a) { return std::isnan(a); }, Result::truth),
    real(
        "isinf", [](double a) { return std::isinf(a); }, Result::truth),
    real(
        "isfinite", [](double a) { return std::isfinite(a); }, Result::truth),
};

/// Where TTreeFormula's differ from the above. Most give 0 in place of a result that is not defined.
constexpr std::array tree_functions = {
    real("TTreeFormula /", [](double a, double b) { return b == 0 ? 0 : a / b; }),
    real("TTreeFormula %", [](double a, double b) { return remainder(Integer{as_signed(a)}, Integer{as_signed(b)}); }),
    real("TTreeFormula &", [](double a, double b) { return as_bits(a) & as_bits(b); }),
    real("TTreeFormula |", [](double a, double b) { return as_bits(a) | as_bits(b); }),
    real("TTreeFormula <<", [](double a, double b) { return as_bits(a) << (as_bits(b) % 64); }),
    real("TTreeFormula >>", [](double a, double b) { return as_bits(a) >> (as_bits(b) % 64); }),
    real("TTreeFormula int", [](double a) { return as_signed(a); }),
    real("TTreeFormula sign", [](double a) { return a < 0 ? -1 : 1; }),
    real("TTreeFormula sqrt", [](double a) { return std::sqrt(std::abs(a)); }),
    real("TTreeFormula log", [](double a) { return a > 0 ? std::log(a) : 0; }),
    real("TTreeFormula log10", [](double a) { return a > 0 ? std::log10(a) : 0; }),
    real("TTreeFormula exp", [](double a) { return a < -700 ? 0 : std::exp(a > 700 ? 700 : a); }),
    real("TTreeFormula asin", [](double a) { return std::abs(a) > 1 ? 0 : std::asin(a); }),
    real("TTreeFormula acos", [](double a) { return std::abs(a) > 1 ? 0 : std::acos(a); }),
    real("TTreeFormula acosh", [](double a) { return a < 1 ? 0 : std::acosh(a); }),
    real("TTreeFormula atanh", [](double a) { return std::abs(a) > 1 ? 0 : std::atanh(a); }),
    real("TTreeFormula atan2", [](double a, double b) { return root_atan2(a, b); }),
    real("TTreeFormula min", [](double a, double b) { return std::min(a, b); }),
    real("TTreeFormula max", [](double a, double b) { return std::max(a, b); }),
    // As older releases had them.
    real("TTreeFormula TMath::ASin", [](double a) { return std::asin(std::clamp(a, -1.0, 1.0)); }),
    real("TTreeFormula TMath::ACos", [](double a) { return std::acos(std::clamp(a, -1.0, 1.0)); }),
};

constexpr auto synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"%", "fmod"},
    {"fabs", "abs"},
    {"TMath::Power", "pow"},
    {"TMath::Sign", "copysign"},
    {"TMath::Finite", "isfinite"},
});

}  // namespace

std::string to_text(Integer value) {
  return value < 0 ? text(static_cast<std::int64_t>(value)) : text(static_cast<std::uint64_t>(value));
}

std::vector<std::string> elementwise_names() {
  std::vector<std::string> names;
  for (const Function& function : functions) {
    if (is_identifier(function.name)) names.emplace_back(function.name);
  }
  return names;
}

const Function* find_tree_function(std::string_view name) {
  const auto* const found = std::ranges::find(tree_functions, text("TTreeFormula ", name), &Function::name);
  return found == tree_functions.end() ? nullptr : found;
}

const Function* find_function(std::string_view name) {
  if (const auto* const found = std::ranges::find(functions, name, &Function::name); found != functions.end()) {
    return found;
  }
  if (name.starts_with("std::")) name.remove_prefix(name.find(':') + 2);
  std::string plain(name);
  if (const auto* const synonym = std::ranges::find(synonyms, name, [](const auto& pair) { return pair.first; });
      synonym != synonyms.end()) {
    plain = synonym->second;
  } else if (name.starts_with("TMath::")) {
    plain = lower_case(name.substr(name.find(':') + 2));
  }
  const auto* const found = std::ranges::find(functions, plain, &Function::name);
  return found == functions.end() ? nullptr : found;
}

}  // namespace inloop::detail::columns
