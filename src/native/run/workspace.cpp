#include "native/run/workspace.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"

namespace inloop::native {

void Workspace::fit(const std::vector<std::optional<std::size_t>>& wanted) {
  std::size_t needed = 0;
  std::size_t spare = 0;
  for (std::size_t place = 0; place < blocks_.size(); ++place) {
    const std::size_t bytes = wanted[place].value_or(0);
    if (bytes > max_bytes_ - needed) {
      fail("the call's intermediate values would take the context past its limit of ", max_bytes_,
           " bytes; raise Options::max_workspace_bytes");
    }
    needed += bytes;
    spare += blocks_[place].capacity() - std::min(bytes, blocks_[place].capacity());
  }
  remember();
  // Earlier events of other shapes may hold the room that this one needs.
  for (std::size_t place = 0; spare > max_bytes_ - needed && place < blocks_.size(); ++place) {
    shrink(place, wanted[place].value_or(0));
  }
  for (std::size_t place = 0; place < blocks_.size(); ++place) {
    if (const std::optional<std::size_t>& bytes = wanted[place]) grow(place, *bytes);
  }
}

void Workspace::grow(std::size_t place, std::size_t bytes) {
  remember();
  const std::size_t others = bytes_ - blocks_[place].capacity();
  blocks_[place].reserve(bytes);
  bytes_ = others + blocks_[place].capacity();
}

bool Workspace::undo() {
  if (before_.empty()) return false;
  for (std::size_t place = 0; place < blocks_.size(); ++place) {
    if (blocks_[place].capacity() <= before_[place]) continue;
    // The contents no longer matter, so the block goes first: the call may have failed for want of memory.
    bytes_ -= blocks_[place].capacity();
    blocks_[place] = {};
    try {
      grow(place, before_[place]);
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
  for (const Storage& block : blocks_) before_.push_back(block.capacity());
}

void Workspace::shrink(std::size_t place, std::size_t bytes) {
  Storage& block = blocks_[place];
  if (block.capacity() < bytes + Storage::alignment) return;
  Storage smaller(bytes);
  std::memcpy(smaller.data(), block.data(), bytes);
  bytes_ -= block.capacity() - smaller.capacity();
  block = std::move(smaller);
}

}  // namespace inloop::native
