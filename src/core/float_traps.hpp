// Keeps the engines' arithmetic from a host's floating-point flags and traps.
#pragma once

#include <cstdint>

namespace inloop {

/// While one lives, no floating-point exception traps. Afterwards, the flags for an invalid operation, a division by
/// zero and an overflow are as they were before.
///
/// Kernels work on whole vectors, and the lanes past the end of a tensor hold whatever was there. Their results are
/// never used, but they can raise any flag. <cfenv> would cost more than a small network does, so this uses the
/// register itself.
class HoldFloatTraps {
 public:
  HoldFloatTraps(const HoldFloatTraps&) = delete;
  HoldFloatTraps& operator=(const HoldFloatTraps&) = delete;

#ifdef __x86_64__
  HoldFloatTraps() : saved_(read()) {
    if ((saved_ & masks) != masks) [[unlikely]] {
      write(saved_ | masks);
    }
  }
  // Writing the register costs less than reading it again to see whether that is needed: 2 ns against 15 on Zen 3.
  ~HoldFloatTraps() { write(saved_ | inexact); }

 private:
  // Bits of MXCSR.
  static constexpr std::uint32_t masks = 0x1f80;
  static constexpr std::uint32_t inexact = 0x20;

  static std::uint32_t read() {
    std::uint32_t value = 0;
    asm volatile("stmxcsr %0" : "=m"(value) : : "memory");
    return value;
  }
  static void write(std::uint32_t value) { asm volatile("ldmxcsr %0" : : "m"(value) : "memory"); }

  std::uint32_t saved_;
#else
  HoldFloatTraps() {
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control_), "=r"(status_) : : "memory");
    if ((control_ & traps) != 0) asm volatile("msr fpcr, %0" : : "r"(control_ & ~traps) : "memory");
  }
  ~HoldFloatTraps() {
    std::uint64_t status = 0;
    asm volatile("mrs %0, fpsr" : "=r"(status) : : "memory");
    if (((status ^ status_) & watched) != 0) asm volatile("msr fpsr, %0" : : "r"(status_) : "memory");
    if ((control_ & traps) != 0) asm volatile("msr fpcr, %0" : : "r"(control_) : "memory");
  }

 private:
  // Bits of AArch64's FPCR and FPSR.
  static constexpr std::uint64_t traps = 0x9f00;
  static constexpr std::uint64_t watched = 0x07;

  std::uint64_t control_ = 0;
  std::uint64_t status_ = 0;
#endif
};

}  // namespace inloop
