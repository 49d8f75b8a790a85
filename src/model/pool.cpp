// Contexts that any thread can borrow, with no slot number and no lock.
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

/// Stands for a live thread. When that ends, the next new thread inherits the token and so its slots, which keeps
/// short-lived threads from growing the pools. Never freed.
struct ThreadToken {
  std::atomic<bool> taken = true;
  ThreadToken* next = nullptr;
};

// Plain data: they need no destructor, so models may be used while a thread or the process ends.
constinit thread_local std::array<Hint, 128> hints = {};
constinit thread_local ThreadToken* own_token = nullptr;
constinit std::atomic<ThreadToken*> tokens = nullptr;
constinit std::atomic<std::uint64_t> next_id = 1;

template <class Node>
Node* push_front(std::atomic<Node*>& first, Node* node) {
  node->next = first.load(std::memory_order_acquire);
  while (!first.compare_exchange_weak(node->next, node, std::memory_order_acq_rel, std::memory_order_acquire)) {
  }
  return node;
}

const ThreadToken* token_of_this_thread() {
  if (own_token) return own_token;
  ThreadToken* token = tokens.load(std::memory_order_acquire);
  while (token && token->taken.exchange(true)) token = token->next;
  own_token = token ? token : push_front(tokens, new ThreadToken);
  struct ReleaseAtExit {
    ~ReleaseAtExit() { own_token->taken = false; }
  };
  thread_local const ReleaseAtExit release;
  return own_token;
}

}  // namespace

PoolSlot::PoolSlot(const ModelState& model) : context(std::make_unique<ContextState>(model)), state(context.state()) {}

Pool::Pool() : id_(next_id++) {}

Pool::~Pool() {
  for (PoolSlot* slot = first_; slot;) delete std::exchange(slot, slot->next);
}

PoolSlot& Pool::claim(const ModelState& model) {
  const Hint& hint = hints[id_ % hints.size()];
  if (hint.pool == id_ && hint.slot->try_claim()) [[likely]] {
    return *hint.slot;
  }
  return claim_own(model);
}

[[gnu::noinline]] PoolSlot& Pool::claim_own(const ModelState& model) {
  const void* const token = token_of_this_thread();
  PoolSlot* const first = first_.load(std::memory_order_acquire);
  PoolSlot* slot = first;
  while (slot && slot->owner.load(std::memory_order_relaxed) != token) slot = slot->next;
  for (PoolSlot* spare = first; spare && !slot; spare = spare->next) {
    const void* nobody = nullptr;
    if (!spare->owner.load(std::memory_order_relaxed) && spare->owner.compare_exchange_strong(nobody, token)) {
      slot = spare;
    }
  }
  const bool is_new = slot == nullptr;
  if (is_new) slot = &add(model, token);
  hints[id_ % hints.size()] = {id_, slot};
  return is_new || slot->try_claim() ? *slot : claim_any(model);
}

PoolSlot& Pool::claim_any(const ModelState& model) {
  // Those that nobody owns come first, so as to disturb no other thread.
  for (const bool owned : {false, true}) {
    for (PoolSlot* slot = first_.load(std::memory_order_acquire); slot; slot = slot->next) {
      if ((slot->owner.load(std::memory_order_relaxed) != nullptr) != owned) continue;
      if (!slot->busy.load(std::memory_order_relaxed) && slot->try_claim()) return *slot;
    }
  }
  return add(model, nullptr);
}

PoolSlot& Pool::add(const ModelState& model, const void* owner) {
  auto* slot = new PoolSlot(model);
  slot->owner = owner;
  return *push_front(first_, slot);
}

}  // namespace inloop::detail
