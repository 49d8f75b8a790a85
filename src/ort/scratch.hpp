// Memory for ONNX Runtime's intermediate values.
//
// Its own arena takes a lock that every thread of a session shares, and plain malloc makes a small model up to a sixth
// slower. So sessions get an allocator that recycles blocks within the context that is running.
#pragma once

#include <array>
#include <cstddef>

#include "ort/library.hpp"

namespace inloop::ort {

/// One context's free blocks, in sizes that are powers of two.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// While this is set, a block holds zeros when it is handed out.
  void set_clearing(bool clear) { clear_ = clear; }

  /// While this lives, what ONNX Runtime allocates on this thread comes from `scratch`.
  class Use {
   public:
    explicit Use(Scratch& scratch);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    Scratch* outer_;  ///< A custom operator may call another model.
  };

  /// A session that is created from `options` while this lives gets our allocator. ONNX Runtime takes allocators only
  /// from the environment, which is the host's too, so ours is there no longer than that.
  class Offer {
   public:
    explicit Offer(Ort::SessionOptions& options);
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;
    ~Offer();

   private:
    bool accepted_ = false;
  };

 private:
  struct Block;
  static OrtAllocator& allocator();
  static void* allocate(OrtAllocator* self, std::size_t bytes);
  static void* take_block(Scratch* scratch, std::size_t bytes);
  static void release(OrtAllocator* self, void* memory);

  std::array<Block*, 64> free_{};
  bool clear_ = false;
};

}  // namespace inloop::ort
