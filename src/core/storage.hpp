// Aligned memory, as the kernels need it.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace inloop {

/// Memory that starts on a cache line, shares none with other allocations, and only grows.
class Storage {
 public:
  static constexpr std::size_t alignment = 64;
  /// Kernels may read and write this far past the capacity, so that they need no masked tail.
  static constexpr std::size_t slack = 64;

  Storage() = default;
  explicit Storage(std::size_t bytes) { reserve(bytes); }

  /// Makes room for `bytes`. Contents are kept, and new memory is zeroed. Returns whether the address changed.
  bool reserve(std::size_t bytes) { return (!data_ || bytes > capacity_) && grow(bytes); }

  std::byte* data() const { return data_.get(); }
  std::size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  bool grow(std::size_t bytes);

  std::unique_ptr<std::byte, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace inloop
