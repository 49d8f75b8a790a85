// Memory for ONNX Runtime's intermediate values.
#include "ort/scratch.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

namespace inloop::ort {
namespace {

/// ONNX Runtime's kernels expect this alignment, and may read up to this far past the end.
constexpr std::size_t line = 64;

constinit thread_local Scratch* current = nullptr;

constinit std::mutex offer_mutex;
constinit int offers = 0;

/// A session picks allocators by device, and the environment tells them apart by memory type too. With this type, ours
/// does not displace one that the host has registered.
const OrtMemoryInfo* memory_info(const OrtAllocator* /*self*/ = nullptr) {
  static const OrtMemoryInfo* const info =
      Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPUOutput).release();
  return info;
}

}  // namespace

/// Precedes the memory that is handed out.
struct alignas(line) Scratch::Block {
  const Scratch* owner;  ///< Null for a block made outside a run: a weight, or the work of another thread.
  std::size_t size_class;
  Block* next;
};

Scratch::~Scratch() {
  for (Block* block : free_) {
    while (block) std::free(std::exchange(block, block->next));
  }
}

void* Scratch::allocate(OrtAllocator* /*self*/, std::size_t bytes) {
  Scratch* const scratch = current;
  void* const memory = take_block(scratch, bytes);
  return scratch && scratch->clear_ ? std::memset(memory, 0, bytes) : memory;
}

void* Scratch::take_block(Scratch* scratch, std::size_t bytes) {
  if (bytes > PTRDIFF_MAX / 2) throw std::bad_alloc();
  const std::size_t size_class = std::bit_width(std::max(bytes, line) - 1);
  if (scratch) {
    if (Block*& first = scratch->free_[size_class]; first) return std::exchange(first, first->next) + 1;
  }
  const std::size_t size = scratch ? std::size_t{1} << size_class : (bytes + line - 1) / line * line;
  void* memory = std::aligned_alloc(line, sizeof(Block) + size + line);
  if (!memory) throw std::bad_alloc();
  return new (memory) Block{scratch, size_class, nullptr} + 1;
}

void Scratch::release(OrtAllocator* /*self*/, void* memory) {
  if (!memory) return;
  Block* const block = static_cast<Block*>(memory) - 1;
  Scratch* const scratch = current;
  if (!scratch || block->owner != scratch) return std::free(block);
  block->next = std::exchange(scratch->free_[block->size_class], block);
}

OrtAllocator& Scratch::allocator() {
  static OrtAllocator table = {.version = oldest_api, .Alloc = allocate, .Free = release, .Info = memory_info};
  return table;
}

Scratch::Use::Use(Scratch& scratch) : outer_(std::exchange(current, &scratch)) {}
Scratch::Use::~Use() { current = outer_; }

Scratch::Offer::Offer(Ort::SessionOptions& options) {
  constexpr const char* key = "session.use_env_allocators";
  if (options.HasConfigEntry(key)) return;  // The caller's own choice.
  const std::lock_guard lock(offer_mutex);
  // If the environment refuses ours, the session does with malloc.
  if (offers == 0 && !Ort::Status(Ort::GetApi().RegisterAllocator(environment(), &allocator())).IsOK()) return;
  options.AddConfigEntry(key, "1");
  ++offers;
  accepted_ = true;
}

Scratch::Offer::~Offer() {
  if (!accepted_) return;
  const std::lock_guard lock(offer_mutex);
  // If it cannot be withdrawn it stays, and is harmless.
  if (--offers == 0) Ort::GetApi().ReleaseStatus(Ort::GetApi().UnregisterAllocator(environment(), memory_info()));
}

}  // namespace inloop::ort
