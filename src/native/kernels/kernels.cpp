// Choosing an instruction set, and its table.
#include "native/kernels/kernels.hpp"

#include <array>

#include "native/kernels/targets.hpp"

// After targets.hpp, which configures it.
#include <hwy/targets.h>

#include "inloop/system.hpp"

namespace inloop {

std::vector<InstructionSet> instruction_sets() {
  if constexpr (HWY_STATIC_TARGET == HWY_NEON_WITHOUT_AES) return {InstructionSet::neon};
  static const std::int64_t usable = HWY_ARCH_X86 ? hwy::SupportedTargets() & HWY_TARGETS : 0;
  std::vector<InstructionSet> sets;
  if (HWY_STATIC_TARGET != HWY_AVX2 && HWY_STATIC_TARGET != HWY_AVX3) sets.push_back(InstructionSet::portable);
  if (usable & HWY_AVX2) sets.push_back(InstructionSet::avx2);
  if (usable & HWY_AVX3) sets.push_back(InstructionSet::avx512);
  return sets;
}

namespace native {

InstructionSet widest_instruction_set(InstructionSet cap) {
  const std::vector<InstructionSet> sets = instruction_sets();
  InstructionSet widest = sets.at(0);
  for (const InstructionSet set : sets) widest = set <= cap ? set : widest;
  return widest;
}

const Kernels& kernels_for(InstructionSet set) {
  static const auto tables = [] {
    std::array<Kernels, 4> all = {};
    for (const InstructionSet each : instruction_sets()) {
      for (const auto add : {add_elementwise_kernels, add_tile_kernels, add_row_kernels, add_reduction_kernels,
                             add_normalization_kernels, add_cell_kernels}) {
        add(all[static_cast<std::size_t>(each)], each);
      }
    }
    return all;
  }();
  return tables[static_cast<std::size_t>(set)];
}

const TypedKernels& Kernels::of(ElementType type) const {
  if (type != ElementType::float32 && type != ElementType::float64) fail("expected floating values, got ", type);
  return type == ElementType::float32 ? float32 : float64;
}

ElementKernel Kernels::elementwise(Op op, ElementType type, ElementType result) const {
  if (type == ElementType::float32 || type == ElementType::float64) {
    if (const ElementKernel kernel = of(type).elementwise[static_cast<int>(op)]) return kernel;
  }
  const ElementKernel kernel = plain_kernel(op, type, result);
  if (!kernel) fail(name_of(op), " does not apply to ", type);
  return kernel;
}

void throw_bad_index(std::int64_t index, std::int64_t length) {
  fail("index ", index, " is out of range for an axis of length ", length);
}

}  // namespace native
}  // namespace inloop
