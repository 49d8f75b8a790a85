// Contexts that any thread can borrow, with no slot number and no lock.
#pragma once

#include <atomic>
#include <cstdint>

#include "inloop/context.hpp"

namespace inloop::detail {

class ModelState;

/// Two cache lines, since CPUs fetch them in pairs.
struct alignas(128) PoolSlot {
  explicit PoolSlot(const ModelState& model);

  bool try_claim() { return !busy.exchange(true, std::memory_order_acquire); }
  void release() { busy.store(false, std::memory_order_release); }

  std::atomic<bool> busy = true;
  Context context;
  ContextState& state;
  /// Stands for the thread that calls this slot its own. A preference only: `busy` is what excludes.
  alignas(64) std::atomic<const void*> owner = nullptr;
  PoolSlot* next = nullptr;
};

/// A list that only grows. Each thread has a slot of its own, and touches no other unless that one is busy. Taking any
/// free slot would be correct too, but threads that are seldom in a call at once would share its cache lines for good.
class Pool {
 public:
  Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// A slot for the caller alone, until it calls release().
  PoolSlot& claim(const ModelState& model);
  /// The same, but the slot does not become this thread's own.
  PoolSlot& claim_any(const ModelState& model);

 private:
  PoolSlot& claim_own(const ModelState& model);
  PoolSlot& add(const ModelState& model, const void* owner);

  /// Never reused, unlike the pool's address, so that a thread's hint cannot outlive its meaning.
  std::uint64_t id_;
  std::atomic<PoolSlot*> first_ = nullptr;
};

}  // namespace inloop::detail
