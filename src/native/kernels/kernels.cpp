// Choosing an instruction set, and its table.
#include "native/kernels/kernels.hpp"

#include <algorithm>
#include <array>

#include "native/kernels/targets.hpp"

#include "inloop/system.hpp"

namespace inloop {

std::vector<InstructionSet> instruction_sets() {
  if constexpr (HWY_STATIC_TARGET == HWY_NEON_WITHOUT_AES) return {InstructionSet::neon};
  std::vector<InstructionSet> sets;
  if (HWY_STATIC_TARGET != HWY_AVX2 && HWY_STATIC_TARGET != HWY_AVX3) sets.push_back(InstructionSet::portable);
#ifdef __x86_64__
  // What Highway compiles each target for. These tests also ask whether the system saves the registers.
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512cd");
  if (has_avx2 && (HWY_TARGETS & HWY_AVX2) != 0) sets.push_back(InstructionSet::avx2);
  if (has_avx512 && (HWY_TARGETS & HWY_AVX3) != 0) sets.push_back(InstructionSet::avx512);
#endif
  return sets;
}

namespace native {

InstructionSet widest_instruction_set(InstructionSet cap) {
  const std::vector<InstructionSet> sets = instruction_sets();
  InstructionSet widest = sets.at(0);
  for (const InstructionSet set : sets) widest = set <= cap ? set : widest;
  return widest;
}

InstructionSet narrow_instruction_set(InstructionSet set) {
  return widest_instruction_set(std::min(set, InstructionSet::avx2));
}

const Kernels& kernels_for(InstructionSet set) {
  struct KernelsBySet {
    KernelsBySet() {
      for (const InstructionSet each : instruction_sets()) {
        for (const auto add : {add_elementwise_kernels, add_tile_kernels, add_row_kernels, add_reduction_kernels,
                               add_normalization_kernels, add_cell_kernels, add_integer_kernels, add_attention_kernels,
                               add_sparse_kernels, add_sparse_tile_kernels, add_lane_kernels}) {
          add(of(each), each);
        }
        const Kernels& narrow = of(narrow_instruction_set(each));
        of(each).float32.narrow = &narrow.float32;
        of(each).float64.narrow = &narrow.float64;
      }
    }
    Kernels& of(InstructionSet which) { return all[static_cast<std::size_t>(which)]; }

    std::array<Kernels, 4> all = {};
  };
  static KernelsBySet tables;
  return tables.of(set);
}

const TypedKernels& Kernels::of(ElementType type) const {
  if (type != ElementType::float32 && type != ElementType::float64) fail("expected floating values, got ", type);
  return type == ElementType::float32 ? float32 : float64;
}

ElementKernels Kernels::elementwise(Op op, ElementType type, ElementType result) const {
  if (type == ElementType::float32 || type == ElementType::float64) {
    const TypedKernels& typed = of(type);
    const auto index = static_cast<int>(op);
    if (typed.elementwise[index]) return {typed.elementwise[index], typed.narrow->elementwise[index]};
  }
  const ElementKernel kernel = plain_kernel(op, type, result);
  if (!kernel) fail(name_of(op), " on ", type, " is not supported");
  return {kernel, kernel};
}

void throw_bad_index(std::int64_t index, std::int64_t length) {
  fail("index ", index, " is out of range for an axis of length ", length);
}

}  // namespace native
}  // namespace inloop
