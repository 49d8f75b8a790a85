// The elementwise operations.
#pragma once

#include <cstdint>

namespace inloop::native {

// prelu(x, slope); mod has the divisor's sign and fmod the dividend's; wrap_index(i, n) checks an index that may count
// from the end; where(condition, a, b). The bit operations are the logical ones on bools.
// clang-format off
#define INLOOP_UNARY_OPS(X) \
  X(cast) X(neg) X(abs) X(sign) X(floor) X(ceil) X(round) X(sqrt) X(exp) X(log) X(erf) X(relu) X(elu) X(sigmoid) \
  X(tanh) X(softplus) X(silu) X(gelu) X(gelu_tanh) X(mish) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(asinh) X(acosh) X(atanh)
#define INLOOP_OTHER_OPS(X) \
  X(add) X(sub) X(mul) X(div) X(min) X(max) X(pow) X(mod) X(fmod) X(prelu) X(bit_and) X(bit_or) X(bit_xor) \
  X(wrap_index) X(equal) X(less) X(less_equal) X(where)
// clang-format on

#define INLOOP_LIST(op) op,
enum class Op : std::uint8_t { INLOOP_UNARY_OPS(INLOOP_LIST) INLOOP_OTHER_OPS(INLOOP_LIST) };
#undef INLOOP_LIST

inline constexpr int op_count = static_cast<int>(Op::where) + 1;

constexpr int arity(Op op) { return op < Op::add ? 1 : op == Op::where ? 3 : 2; }
constexpr bool is_comparison(Op op) { return op == Op::equal || op == Op::less || op == Op::less_equal; }

inline const char* name_of(Op op) {
#define INLOOP_NAME(op) #op,
  static constexpr const char* names[] = {INLOOP_UNARY_OPS(INLOOP_NAME) INLOOP_OTHER_OPS(INLOOP_NAME)};
#undef INLOOP_NAME
  return names[static_cast<int>(op)];
}

}  // namespace inloop::native
