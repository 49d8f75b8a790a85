// The gates of recurrent layers. Each stage takes all the rows, since one unit's chain of operations is too long for
// the CPU to overlap it with the next.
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

HWY_INLINE float* plane(const Cells& c, std::int64_t which) { return c.gates + which * c.plane; }

/// Calls `use(k)` for each vector of a plane.
template <class Use>
HWY_INLINE void for_each_vector(const Cells& c, const Use& use) {
  for (std::int64_t k = 0; k < c.plane; k += lanes_of<float>) use(k);
}

/// Fills a plane with `value(input, recurrent, k)` for each row's units from k on. It may write into the next plane.
template <class Value>
HWY_INLINE void collect(const Cells& c, float* to, const Value& value) {
  for (std::int64_t row = 0; row < c.rows; ++row, to += c.pitch) {
    const float* const input = c.inputs[row];
    const float* const recurrent = c.recurrent + row * c.recurrent_step;
    for (std::int64_t k = 0; k < c.size; k += lanes_of<float>) store(value(input, recurrent, k), to + k);
  }
}

/// The sums that enter the first gates.
HWY_INLINE void collect_sums(const Cells& c, std::int64_t gates) {
  for (std::int64_t gate = 0, first = 0; gate < gates; ++gate, first += c.size) {
    collect(c, plane(c, gate), [first](const float* input, const float* recurrent, std::int64_t k) HWY_ATTR {
      return hn::Add(load(input + first + k), load(recurrent + first + k));
    });
  }
}

HWY_NOINLINE void activate(const Gate& gate, float clip, float* to, float* from, std::int64_t count) {
  if (clip > 0) transform(from, from, count, [clip](V x) HWY_ATTR { return clamp(x, -clip, clip); });
  if (gate.op == Op::sigmoid) return transform(to, from, count, [](V x) HWY_ATTR { return math::sigmoid(x); });
  if (gate.op == Op::tanh) return transform(to, from, count, [](V x) HWY_ATTR { return math::tanh(x); });
  if (gate.op == Op::relu) return transform(to, from, count, [](V x) HWY_ATTR { return relu(x); });
  const V alpha = math::set(gate.alpha);
  const V beta = math::set(gate.beta);
  transform(to, from, count, [alpha, beta](V x) HWY_ATTR { return clamp(hn::MulAdd(x, alpha, beta), 0, 1); });
}

HWY_INLINE void activate_planes(const Cells& c, int activation, std::int64_t first, std::int64_t count = 1) {
  activate(c.activations[activation], c.clip, plane(c, first), plane(c, first), count * c.plane);
}

void rnn(const Cells& given) {
  const Cells c = given;
  collect_sums(c, 1);
  activate(c.activations[0], c.clip, c.hidden, c.gates, c.plane);
}

/// Adds a gate's part of the cell state, and activates the gate. Few models have peepholes.
HWY_NOINLINE void activate_with_peephole(const Cells& c, std::int64_t gate) {
  for (std::int64_t row = 0; row < c.rows; ++row) {
    for (std::int64_t k = 0; k < c.size; ++k) {
      plane(c, gate)[row * c.pitch + k] += c.peepholes[gate * c.size + k] * c.state[row * c.pitch + k];
    }
  }
  activate_planes(c, 0, gate);
}

void lstm(const Cells& given) {
  enum : std::uint8_t { input, output, forget, cell };
  const Cells c = given;
  collect_sums(c, 4);
  if (c.peepholes) {
    activate_with_peephole(given, input);
    activate_with_peephole(given, forget);
  } else {
    activate_planes(c, 0, input, 3);
  }
  activate_planes(c, 1, cell);
  for_each_vector(c, [&](std::int64_t k) HWY_ATTR {
    const V added = hn::Mul(load(plane(c, input) + k), load(plane(c, cell) + k));
    store(hn::MulAdd(load(plane(c, forget) + k), load(c.state + k), added), c.state + k);
  });
  if (c.peepholes) activate_with_peephole(given, output);
  activate(c.activations[2], 0, plane(c, cell), c.state, c.plane);
  for_each_vector(c, [&](std::int64_t k) HWY_ATTR {
    store(hn::Mul(load(plane(c, output) + k), load(plane(c, cell) + k)), c.hidden + k);
  });
}

// The planes of a GRU.
enum : std::uint8_t { update, reset, candidate, candidate_of_hidden };

/// Activates the candidate, and moves the hidden state towards it.
HWY_INLINE void finish_gru(const Cells& c) {
  activate_planes(c, 1, candidate);
  for_each_vector(c, [&](std::int64_t k) HWY_ATTR {
    const V share = load(plane(c, update) + k);
    const V kept = hn::Mul(share, load(c.hidden + k));
    store(hn::MulAdd(hn::Sub(math::set(1), share), load(plane(c, candidate) + k), kept), c.hidden + k);
  });
}

void gru(const Cells& given) {
  const Cells c = given;
  const std::int64_t last = 2 * c.size;
  collect_sums(c, 2);
  collect(c, plane(c, candidate),
          [last](const float* input, const float*, std::int64_t k) HWY_ATTR { return load(input + last + k); });
  collect(c, plane(c, candidate_of_hidden),
          [last](const float*, const float* recurrent, std::int64_t k) HWY_ATTR { return load(recurrent + last + k); });
  activate_planes(c, 0, update, 2);
  for_each_vector(c, [&](std::int64_t k) HWY_ATTR {
    float* const sum = plane(c, candidate) + k;
    store(hn::MulAdd(load(plane(c, reset) + k), load(plane(c, candidate_of_hidden) + k), load(sum)), sum);
  });
  finish_gru(c);
}

void gru_reset(const Cells& given) {
  const Cells c = given;
  collect_sums(c, 2);
  activate_planes(c, 0, update, 2);
  for_each_vector(
      c, [&](std::int64_t k) HWY_ATTR { store(hn::Mul(load(plane(c, reset) + k), load(c.hidden + k)), c.state + k); });
}

void gru_update(const Cells& given) {
  const Cells c = given;
  const std::int64_t last = 2 * c.size;
  collect(c, plane(c, candidate), [last](const float* input, const float* recurrent, std::int64_t k) HWY_ATTR {
    return hn::Add(load(input + last + k), load(recurrent + k));
  });
  finish_gru(c);
}

void fill(Kernels& kernels) {
  kernels.float32.rnn = rnn;
  kernels.float32.lstm = lstm;
  kernels.float32.gru = gru;
  kernels.float32.gru_reset = gru_reset;
  kernels.float32.gru_update = gru_update;
}

}  // namespace
}  // namespace inloop::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void inloop::native::add_cell_kernels(Kernels& kernels, InstructionSet set) { INLOOP_FOR_SET(set, fill)(kernels); }
#endif
