// One context's memory for intermediate values.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/storage.hpp"

namespace inloop::native {

/// The blocks of memory that a plan's buffers share. They grow with the events, so that a call soon allocates nothing.
/// Whether an event fits the limit never depends on the events before it.
class Workspace {
 public:
  Workspace(std::size_t blocks, std::size_t max_bytes) : blocks_(blocks), max_bytes_(max_bytes) {}

  std::byte* data(std::size_t block) const { return blocks_[block].data(); }
  bool holds(std::size_t block, std::size_t bytes) const { return bytes <= blocks_[block].capacity() && data(block); }
  std::size_t bytes() const { return bytes_; }

  /// Makes room for so many bytes in each block that is used, and keeps what those bytes hold. Throws, with nothing
  /// changed, if they are past the limit.
  void fit(const std::vector<std::optional<std::size_t>>& wanted);
  /// Makes room in one block, whatever the limit.
  void grow(std::size_t block, std::size_t bytes);

  /// Ends a call that succeeded.
  void keep() { before_.clear(); }
  /// Ends a call that failed, and frees what it added. Returns whether any address may have changed.
  bool undo();

 private:
  /// Notes the sizes that undo() returns to, once in a call.
  void remember();
  void shrink(std::size_t block, std::size_t bytes);

  std::vector<Storage> blocks_;
  /// Empty unless the running call has changed a block.
  std::vector<std::size_t> before_;
  std::size_t bytes_ = 0;
  std::size_t max_bytes_;
};

}  // namespace inloop::native
