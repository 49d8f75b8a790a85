// Which of Highway's targets are built. Include it before any Highway header.
#pragma once

// GCC before 14 is fine with the emulated target for the operations used here, and the scalar one has too few lanes.
#define HWY_BROKEN_EMU128 0
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | HWY_EMU128))

#include <hwy/detect_targets.h>

#include "inloop/options.hpp"

/// The instance of a per-target function for an InstructionSet; null if this build lacks it.
#define INLOOP_FOR_SET(set, function)                                                                              \
  ((set) == ::inloop::InstructionSet::avx512 ? (decltype(&HWY_STATIC_DISPATCH(function)))HWY_CHOOSE_AVX3(function) \
   : (set) == ::inloop::InstructionSet::avx2 ? (decltype(&HWY_STATIC_DISPATCH(function)))HWY_CHOOSE_AVX2(function) \
                                             : &HWY_STATIC_DISPATCH(function))

namespace inloop::native {

struct Kernels;

// Each fills its part of the table.
void add_elementwise_kernels(Kernels& kernels, InstructionSet set);
void add_tile_kernels(Kernels& kernels, InstructionSet set);
void add_row_kernels(Kernels& kernels, InstructionSet set);
void add_reduction_kernels(Kernels& kernels, InstructionSet set);
void add_normalization_kernels(Kernels& kernels, InstructionSet set);
void add_cell_kernels(Kernels& kernels, InstructionSet set);
void add_integer_kernels(Kernels& kernels, InstructionSet set);
void add_attention_kernels(Kernels& kernels, InstructionSet set);
void add_sparse_kernels(Kernels& kernels, InstructionSet set);
void add_sparse_tile_kernels(Kernels& kernels, InstructionSet set);
void add_lane_kernels(Kernels& kernels, InstructionSet set);

}  // namespace inloop::native
