#include "limits.hpp"

#include <cstdint>
#include <vector>

#include "timing.hpp"

namespace bench {
namespace {

/// Enough independent sums to hide the latency of two FMA units.
constexpr std::size_t chains = 12;
constexpr std::size_t steps = 4096;

struct alignas(64) Block {
  float values[128];
};

struct Loops {
  std::size_t lanes;
  void (*read)(const std::vector<Block>& blocks);
  float (*multiply_add)(float factor);
};

template <class Vector>
[[gnu::always_inline]] inline void read_with(const std::vector<Block>& blocks) {
  for (const Block& block : blocks) {
    const auto* vectors = reinterpret_cast<const volatile Vector*>(block.values);
#pragma GCC unroll 32
    for (std::size_t i = 0; i < sizeof(Block) / sizeof(Vector); ++i) {
      [[maybe_unused]] const Vector loaded = vectors[i];
    }
  }
}

template <class Vector>
[[gnu::always_inline]] inline float multiply_add_with(float factor) {
  Vector sums[chains];
  for (std::size_t i = 0; i < chains; ++i) sums[i] = Vector{} + static_cast<float>(i);
  for (std::size_t step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  float result = 0;
  for (std::size_t lane = 0; lane < sizeof(Vector) / sizeof(float); ++lane) result += total[lane];
  return result;
}

using Float4 = float __attribute__((vector_size(16)));

#ifdef __x86_64__
using Float8 = float __attribute__((vector_size(32)));
using Float16 = float __attribute__((vector_size(64)));
[[gnu::target("avx2,fma")]] void read_8(const std::vector<Block>& blocks) { read_with<Float8>(blocks); }
[[gnu::target("avx2,fma")]] float multiply_add_8(float factor) { return multiply_add_with<Float8>(factor); }
[[gnu::target("avx512f")]] void read_16(const std::vector<Block>& blocks) { read_with<Float16>(blocks); }
[[gnu::target("avx512f")]] float multiply_add_16(float factor) { return multiply_add_with<Float16>(factor); }
#endif

Loops widest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return {16, read_16, multiply_add_16};
  if (__builtin_cpu_supports("avx2")) return {8, read_8, multiply_add_8};
#endif
  return {4, read_with<Float4>, multiply_add_with<Float4>};
}

double best_of(const Calls& calls, std::size_t count) { return race({calls}, count, {.seconds = 0.03}).front().best; }

}  // namespace

double streaming_seconds(std::size_t bytes) {
  const std::vector<Block> blocks((bytes + sizeof(Block) - 1) / sizeof(Block), Block{{1}});
  const Loops loops = widest();
  return best_of(each([&](std::size_t) { loops.read(blocks); }), 64);
}

double peak_multiply_adds() {
  const Loops loops = widest();
  volatile float factor = 0.5F;
  [[maybe_unused]] volatile float sink = 0;
  const double seconds = best_of(each([&](std::size_t) { sink = loops.multiply_add(factor); }), 16);
  return static_cast<double>(chains * steps * loops.lanes) / seconds;
}

}  // namespace bench
