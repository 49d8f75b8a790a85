// The parts of attention. With the queries across the lanes, no sum or maximum crosses a vector, so their order is that
// of the keys on every target.
#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/attention.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

using math::V;

/// exp(x) for x <= 0, as a power of two, which takes a fifth fewer multiplications than math::exp_of_negative. The
/// absolute error is 2e-7, and the result is exactly 0 below -87.7.
HWY_INLINE V weight(V x) {
  const V log2_e = math::set(1.44269504F);
  const V magic = math::set(12582912.0F + 127);
  x = at_least(x, math::set(-88));
  const V biased = hn::MulAdd(x, log2_e, magic);
  const V fraction = hn::MulSub(x, log2_e, hn::Sub(biased, magic));
  return hn::Mul(math::polynomial(fraction, 1.0F, 6.931469776e-01F, 2.402224208e-01F, 5.550733746e-02F,
                                  9.671512967e-03F, 1.326472737e-03F),
                 math::Exponential::power_of_two(biased));
}

template <int Width>
struct Queries {
  static constexpr std::int64_t lanes = lanes_of<float>;
  static constexpr std::int64_t width = Width * lanes;
  static constexpr int height = Width == 1 ? 8 : 4;
  static_assert(AttentionKernels::tile_rows % height == 0);

  static HWY_INLINE V load(const float* rows, std::int64_t row, int vector) {
    return hn::LoadU(math::Floats(), rows + row * width + vector * lanes);
  }
  static HWY_INLINE void store(V value, float* rows, std::int64_t row, int vector) {
    hn::StoreU(value, math::Floats(), rows + row * width + vector * lanes);
  }

#define INLOOP_EACH_VECTOR INLOOP_UNROLL for (int j = 0; j < Width; ++j)
#define INLOOP_EACH_ROW INLOOP_UNROLL for (int i = 0; i < height; ++i)
  static void product(float* out, const float* a, std::int64_t row_step, std::int64_t depth_step, const float* b,
                      std::int64_t rows, std::int64_t depth, bool continues) {
    for (std::int64_t row = 0; row < rows; row += height, out += height * width) {
      V sums[height][Width];
      if (continues) {
        INLOOP_EACH_ROW INLOOP_EACH_VECTOR sums[i][j] = load(out, i, j);
      } else {
        INLOOP_EACH_ROW INLOOP_EACH_VECTOR sums[i][j] = math::set(0);
      }
      const float* x = a + row * row_step;
      _Pragma("GCC unroll 2") for (const float* next = b, * const end = b + depth * width; next != end;
                                   next += width, x += depth_step) {
        V columns[Width];
        INLOOP_EACH_VECTOR columns[j] = load(next, 0, j);
        INLOOP_EACH_ROW INLOOP_EACH_VECTOR sums[i][j] = hn::MulAdd(math::set(x[i * row_step]), columns[j], sums[i][j]);
      }
      INLOOP_EACH_ROW INLOOP_EACH_VECTOR store(sums[i][j], out, i, j);
    }
  }

  /// A NaN may be lost here, and is met again in the sum.
  static void raise_maxima(float* maxima, const float* scores, std::int64_t rows) {
    V top[Width];
    INLOOP_EACH_VECTOR top[j] = load(maxima, 0, j);
    for (std::int64_t row = 0; row < rows; ++row) INLOOP_EACH_VECTOR top[j] = at_least(load(scores, row, j), top[j]);
    INLOOP_EACH_VECTOR store(top[j], maxima, 0, j);
  }

  static void exponentiate(float* sums, float* scores, const float* maxima, std::int64_t rows) {
    V total[Width];
    INLOOP_EACH_VECTOR total[j] = load(sums, 0, j);
    const auto take = [&](std::int64_t row, auto count) HWY_ATTR {
      constexpr int some = decltype(count)::value;
      V values[some][Width];
      INLOOP_UNROLL
      for (int i = 0; i < some; ++i) {
        INLOOP_EACH_VECTOR values[i][j] = weight(hn::Sub(load(scores, row + i, j), load(maxima, 0, j)));
      }
      INLOOP_UNROLL
      for (int i = 0; i < some; ++i) {
        INLOOP_EACH_VECTOR store(values[i][j], scores, row + i, j);
        INLOOP_EACH_VECTOR total[j] = hn::Add(total[j], values[i][j]);
      }
    };
    // Several vectors at a time, since one's chain of operations would leave the units idle.
    constexpr int together = 4 / Width;
    std::int64_t row = 0;
    for (; row + together <= rows; row += together) take(row, std::integral_constant<int, together>());
    for (; row < rows; ++row) take(row, std::integral_constant<int, 1>());
    INLOOP_EACH_VECTOR store(total[j], sums, 0, j);
  }

  static void divide(float* values, const float* sums, std::int64_t rows) {
    V factor[Width];
    INLOOP_EACH_VECTOR factor[j] = hn::Div(math::set(1), load(sums, 0, j));
    for (std::int64_t row = 0; row < rows; ++row) {
      INLOOP_EACH_VECTOR store(hn::Mul(load(values, row, j), factor[j]), values, row, j);
    }
  }
#undef INLOOP_EACH_ROW
#undef INLOOP_EACH_VECTOR

  static constexpr AttentionKernels kernels = {product, raise_maxima, exponentiate, divide};
};

void fill(Kernels& kernels) {
  kernels.float32.attention[0] = Queries<1>::kernels;
  kernels.float32.attention[1] = Queries<2>::kernels;
  kernels.float32.attention[2] = Queries<3>::kernels;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_attention_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
