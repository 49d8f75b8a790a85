// The gates of recurrent layers.
#include <algorithm>

#include "native/kernels/kernels.hpp"
#include "native/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/kernels/cells.cpp"
#include <hwy/foreach_target.h>  // IWYU pragma: keep

#include "native/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace inloop::native::HWY_NAMESPACE {
namespace {

using math::V;

HWY_INLINE V load(const float* data) { return hn::LoadU(math::Floats(), data); }
HWY_INLINE void store(V value, float* data) { hn::StoreU(value, math::Floats(), data); }

HWY_INLINE V activate(const Gate& gate, V x) {
  if (gate.op == Op::sigmoid) return math::sigmoid(x);
  if (gate.op == Op::tanh) return math::tanh(x);
  if (gate.op == Op::relu) return relu(x);
  return clamp(hn::MulAdd(x, math::set(gate.alpha), math::set(gate.beta)), 0, 1);
}

HWY_INLINE V clip_and_activate(const Cell& cell, int which, V x) {
  return activate(cell.gates[which], cell.clip > 0 ? clamp(x, -cell.clip, cell.clip) : x);
}

/// The sum that enters a gate.
HWY_INLINE V sum(const Cell& cell, std::int64_t gate, std::int64_t k) {
  return hn::Add(load(cell.input + gate * cell.size + k), load(cell.recurrent + gate * cell.size + k));
}

void rnn(const Cell& cell) {
  for (std::int64_t k = 0; k < cell.size; k += lanes_of<float>) {
    store(clip_and_activate(cell, 0, sum(cell, 0, k)), cell.hidden + k);
  }
}

void lstm(const Cell& cell) {
  for (std::int64_t k = 0; k < cell.size; k += lanes_of<float>) {
    const auto gate = [&](std::int64_t which, V state) HWY_ATTR {
      const V x = sum(cell, which, k);
      return clip_and_activate(cell, 0,
                               cell.peepholes ? hn::MulAdd(load(cell.peepholes + which * cell.size + k), state, x) : x);
    };
    const V old = load(cell.state + k);
    const V state = hn::MulAdd(gate(2, old), old, hn::Mul(gate(0, old), clip_and_activate(cell, 1, sum(cell, 3, k))));
    store(state, cell.state + k);
    store(hn::Mul(gate(1, state), activate(cell.gates[2], state)), cell.hidden + k);
  }
}

void gru_reset(const Cell& cell) {
  for (std::int64_t k = 0; k < cell.size; k += lanes_of<float>) {
    store(hn::Mul(clip_and_activate(cell, 0, sum(cell, 1, k)), load(cell.previous + k)), cell.hidden + k);
  }
}

void gru(const Cell& cell) {
  const std::int64_t last = 2 * cell.size;
  for (std::int64_t k = 0; k < cell.size; k += lanes_of<float>) {
    const V input = load(cell.input + last + k);
    const V x = cell.candidate
                    ? hn::Add(input, load(cell.candidate + k))
                    : hn::MulAdd(clip_and_activate(cell, 0, sum(cell, 1, k)), load(cell.recurrent + last + k), input);
    const V update = clip_and_activate(cell, 0, sum(cell, 0, k));
    const V kept = hn::Mul(update, load(cell.previous + k));
    store(hn::MulAdd(hn::Sub(math::set(1), update), clip_and_activate(cell, 1, x), kept), cell.hidden + k);
  }
}

void fill(Kernels& kernels) {
  kernels.float32.rnn = rnn;
  kernels.float32.lstm = lstm;
  kernels.float32.gru = gru;
  kernels.float32.gru_reset = gru_reset;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_cell_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
