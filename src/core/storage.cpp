// Allocating aligned memory.
#include "core/storage.hpp"

#include <cstring>
#include <limits>

#include "core/text.hpp"

namespace inloop {

bool Storage::grow(std::size_t bytes) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) fail("out of memory: cannot allocate ", bytes, " bytes");
  const std::size_t capacity = (bytes + alignment - 1) / alignment * alignment;
  std::unique_ptr<std::byte, Free> larger(static_cast<std::byte*>(std::aligned_alloc(alignment, capacity + slack)));
  if (!larger) fail("out of memory: cannot allocate ", bytes, " bytes");
  if (data_) std::memcpy(larger.get(), data_.get(), capacity_);
  const std::size_t kept = data_ ? capacity_ : 0;
  std::memset(larger.get() + kept, 0, capacity + slack - kept);
  data_ = std::move(larger);
  capacity_ = capacity;
  return true;
}

}  // namespace inloop
