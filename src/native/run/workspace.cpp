// One context's memory for intermediate values.
#include "native/run/workspace.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"

namespace inloop::native {

void Workspace::fit(const std::vector<std::optional<std::size_t>>& wanted) {
  std::size_t needed = 0;
  std::size_t spare = 0;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const std::size_t bytes = wanted[block].value_or(0);
    if (bytes > max_bytes_ - needed) {
      fail("the call's intermediate values would take the context past its limit of ", max_bytes_,
           " bytes; raise Options::max_workspace_bytes");
    }
    needed += bytes;
    spare += blocks_[block].capacity() - std::min(bytes, blocks_[block].capacity());
  }
  remember();
  // Earlier events of other shapes may hold the room that this one needs.
  for (std::size_t block = 0; spare > max_bytes_ - needed && block < blocks_.size(); ++block) {
    shrink(block, wanted[block].value_or(0));
  }
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (const std::optional<std::size_t>& bytes = wanted[block]) grow(block, *bytes);
  }
}

void Workspace::grow(std::size_t block, std::size_t bytes) {
  remember();
  const std::size_t others = bytes_ - blocks_[block].capacity();
  blocks_[block].reserve(bytes);
  bytes_ = others + blocks_[block].capacity();
}

bool Workspace::undo() {
  if (before_.empty()) return false;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].capacity() <= before_[block]) continue;
    // The contents no longer matter, so the block goes first: the call may have failed for want of memory.
    bytes_ -= blocks_[block].capacity();
    blocks_[block] = {};
    try {
      grow(block, before_[block]);
    } catch (const Error&) {
      continue;  // The next call asks for it again.
    }
  }
  before_.clear();
  return true;
}

void Workspace::remember() {
  if (!before_.empty()) return;
  before_.reserve(blocks_.size());
  for (const Storage& memory : blocks_) before_.push_back(memory.capacity());
}

void Workspace::shrink(std::size_t block, std::size_t bytes) {
  Storage& memory = blocks_[block];
  if (memory.capacity() < bytes + Storage::alignment) return;
  Storage smaller(bytes);
  std::memcpy(smaller.data(), memory.data(), bytes);
  bytes_ -= memory.capacity() - smaller.capacity();
  memory = std::move(smaller);
}

}  // namespace inloop::native
