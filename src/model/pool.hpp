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
  PoolSlot* next = nullptr;
};

/// A list that only grows. Each thread remembers the slot that it had last, and normally touches no other.
class Pool {
 public:
  Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// A slot for the caller alone, until it calls release().
  PoolSlot& claim(const ModelState& model);

 private:
  PoolSlot& find_or_add(const ModelState& model);

  /// Never reused, unlike the pool's address, so that a thread's hint cannot outlive its meaning.
  std::uint64_t id_;
  std::atomic<PoolSlot*> first_ = nullptr;
};

}  // namespace inloop::detail
