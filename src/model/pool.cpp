#include "model/pool.hpp"

#include <array>
#include <memory>
#include <utility>

#include "model/context_state.hpp"

namespace inloop::detail {
namespace {

struct Hint {
  std::uint64_t pool;
  PoolSlot* slot;
};

// Plain data: it needs no destructor, so models may be used while a thread or the process ends.
constinit thread_local std::array<Hint, 128> hints = {};
constinit std::atomic<std::uint64_t> next_id = 1;

}  // namespace

PoolSlot::PoolSlot(const ModelState& model) : context(std::make_unique<ContextState>(model)), state(context.state()) {}

Pool::Pool() : id_(next_id++) {}

Pool::~Pool() {
  for (PoolSlot* slot = first_; slot;) delete std::exchange(slot, slot->next);
}

PoolSlot& Pool::claim(const ModelState& model) {
  Hint& hint = hints[id_ % hints.size()];
  if (hint.pool != id_ || !hint.slot->try_claim()) [[unlikely]] {
    hint = {id_, &find_or_add(model)};
  }
  return *hint.slot;
}

PoolSlot& Pool::find_or_add(const ModelState& model) {
  for (PoolSlot* slot = first_.load(std::memory_order_acquire); slot; slot = slot->next) {
    if (!slot->busy.load(std::memory_order_relaxed) && slot->try_claim()) return *slot;
  }
  auto* slot = new PoolSlot(model);
  slot->next = first_.load(std::memory_order_acquire);
  while (!first_.compare_exchange_weak(slot->next, slot, std::memory_order_acq_rel, std::memory_order_acquire)) {
  }
  return *slot;
}

}  // namespace inloop::detail
