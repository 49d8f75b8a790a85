// Walks the table of kernels of every instruction set, and holds each entry to a plain loop.
// Products, attention and cells are tested through their operators.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "inloop/system.hpp"
#include "native/kernels/kernels.hpp"

namespace inloop::native {
namespace {

/// Kernels may read and write a vector past the end.
constexpr std::int64_t spare = 64;
/// Either side of one, two and many vectors of each width.
constexpr std::int64_t lengths[] = {1, 3, 4, 7, 8, 9, 16, 17, 33, 64, 65, 200};

template <class T>
std::vector<T> drawn(std::int64_t count, unsigned seed) {
  std::mt19937 generator(seed);
  std::normal_distribution<T> normal(0, 3);
  std::vector<T> values(static_cast<std::size_t>(count + spare));
  std::ranges::generate(values, [&] { return normal(generator); });
  return values;
}

/// The approximations' own bounds are tighter, and test_native_math.py holds them to those.
template <class T>
void expect_close(T found, double wanted) {
  if (std::isnan(wanted)) {
    EXPECT_TRUE(std::isnan(found));
  } else if (found != static_cast<T>(wanted)) {
    EXPECT_NEAR(found, wanted, (sizeof(T) == 4 ? 3e-6 : 1e-13) * std::max(1.0, std::abs(wanted)));
  }
}

/// The operation's definition. A new kernel fails the test until it has one here.
double defined(Op op, double a, double b, double c) {
  const double pi = std::numbers::pi;
  // clang-format off
  switch (op) {
    case Op::neg: return -a;
    case Op::abs: return std::abs(a);
    case Op::sign: return a == 0 ? 0 : std::copysign(1.0, a);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::round: return std::nearbyint(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return std::exp(a);
    case Op::log: return std::log(a);
    case Op::erf: return std::erf(a);
    case Op::relu: return std::max(a, 0.0);
    case Op::elu: return a < 0 ? std::expm1(a) : a;
    case Op::sigmoid: return 1 / (1 + std::exp(-a));
    case Op::tanh: return std::tanh(a);
    case Op::softplus: return std::log1p(std::exp(a));
    case Op::silu: return a / (1 + std::exp(-a));
    case Op::gelu: return a / 2 * std::erfc(-a / std::numbers::sqrt2);
    case Op::gelu_tanh: return a / 2 * (1 + std::tanh(std::sqrt(2 / pi) * (a + 0.044715 * a * a * a)));
    case Op::mish: return a * std::tanh(std::log1p(std::exp(a)));
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::atan: return std::atan(a);
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::pow: return std::pow(a, b);
    case Op::prelu: return a < 0 ? a * b : a;
    case Op::equal: return a == b;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::where: return a > 0 ? b : c;
    default: throw std::logic_error(std::string("there is no definition of ") + name_of(op));
  }
  // clang-format on
}

template <class T>
void check_elementwise(const TypedKernels& kernels, Op op, std::int64_t count) {
  const std::vector<T> a = drawn<T>(count, 1);
  const std::vector<T> b = drawn<T>(count, 2);
  const std::vector<T> c = drawn<T>(count, 3);
  std::vector<char> condition(a.size());
  std::ranges::transform(a, condition.begin(), [](T value) { return value > 0; });
  const void* const first = op == Op::where ? static_cast<const void*>(condition.data()) : a.data();
  std::vector<T> found(a.size());
  kernels.elementwise[static_cast<int>(op)](found.data(), first, b.data(), c.data(), count);
  const auto* const bools = reinterpret_cast<const std::uint8_t*>(found.data());
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    expect_close(is_comparison(op) ? static_cast<T>(bools[i]) : found[i], defined(op, a[i], b[i], c[i]));
  }
}

double reduced(Reduction kind, const std::vector<double>& line) {
  if (kind == Reduction::sum) return std::accumulate(line.begin(), line.end(), 0.0);
  return kind == Reduction::min ? std::ranges::min(line) : std::ranges::max(line);
}

template <class T>
void check_rows(const TypedKernels& kernels, std::int64_t rows, std::int64_t length) {
  const std::int64_t step = length + 3;
  std::vector<T> in = drawn<T>(rows * step, 4);
  // Sums of quarters are exact in any order.
  for (T& value : in) value = std::round(4 * value) / 4;
  std::vector<T> storage(in.size());
  const T* const out = storage.data();
  const Rows given = {.in = in.data(), .out = storage.data(), .rows = rows, .length = length, .step = step};
  const auto line = [&](std::int64_t start, std::int64_t stride, std::int64_t count) {
    std::vector<double> values(static_cast<std::size_t>(count));
    for (double& value : values) value = in[static_cast<std::size_t>(std::exchange(start, start + stride))];
    return values;
  };
  for (const Reduction kind : {Reduction::sum, Reduction::min, Reduction::max}) {
    kernels.reduce_rows[static_cast<int>(kind)](given);
    for (std::int64_t i = 0; i < rows; ++i) EXPECT_EQ(out[i], reduced(kind, line(i * step, 1, length)));
    kernels.reduce_columns[static_cast<int>(kind)](given);
    for (std::int64_t j = 0; j < length; ++j) EXPECT_EQ(out[j], reduced(kind, line(j, step, rows)));
  }
  if (!kernels.softmax) return;
  kernels.softmax(given, false);
  for (std::int64_t i = 0; i < rows; ++i) {
    std::vector<double> powers = line(i * step, 1, length);
    for (double& value : powers) value = std::exp(value);
    const double sum = reduced(Reduction::sum, powers);
    const T* found = out + i * length;
    for (const double power : powers) expect_close(*found++, power / sum);
  }
}

template <class T>
void check_table(const TypedKernels& kernels) {
  for (const std::int64_t length : lengths) {
    SCOPED_TRACE(length);
    for (int op = 0; op < op_count; ++op) {
      SCOPED_TRACE(name_of(static_cast<Op>(op)));
      if (kernels.elementwise[op]) check_elementwise<T>(kernels, static_cast<Op>(op), length);
    }
    for (const std::int64_t rows : {1, 5, 90}) check_rows<T>(kernels, rows, length);
  }
}

TEST(KernelTable, EveryEntryAgreesWithAPlainLoop) {
  for (const InstructionSet set : instruction_sets()) {
    SCOPED_TRACE(to_string(set));
    check_table<float>(kernels_for(set).float32);
    check_table<double>(kernels_for(set).float64);
  }
}

}  // namespace
}  // namespace inloop::native
