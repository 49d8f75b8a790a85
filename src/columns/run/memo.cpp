// The scores of the rows that an event has had so far, so that a variation runs only the rows that it changes.
#include "columns/run/memo.hpp"

#include <functional>

namespace inloop::detail::columns {
namespace {

/// The nominal rows come first, and this holds those of any real event.
constexpr std::size_t max_bytes = std::size_t{4} << 20;

}  // namespace

std::size_t Memo::slot_of(std::string_view key) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<std::string_view>()(key) & mask;
  while (slots_[slot] != 0 && key_of(entries_[slots_[slot] - 1]) != key) slot = (slot + 1) & mask;
  return slot;
}

std::optional<std::string_view> Memo::find(std::string_view key) const {
  const std::uint32_t found = entries_.empty() ? 0 : slots_[slot_of(key)];
  if (found == 0) return std::nullopt;
  return value_of(entries_[found - 1]);
}

std::optional<std::string_view> Memo::add(std::string_view key, std::string_view value) {
  if (bytes_.size() > max_bytes) return find(key);
  if (2 * entries_.size() >= slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::uint32_t i = 0; i < entries_.size(); ++i) slots_[entries_[i].slot = slot_of(key_of(entries_[i]))] = i + 1;
  }
  const std::size_t slot = slot_of(key);
  if (slots_[slot] != 0) return value_of(entries_[slots_[slot] - 1]);
  const std::size_t start = bytes_.size();
  bytes_.append(key).append(value);
  entries_.push_back({slot, start, key.size(), value.size()});
  slots_[slot] = static_cast<std::uint32_t>(entries_.size());
  return std::nullopt;
}

void Memo::clear() {
  for (const Entry& entry : entries_) slots_[entry.slot] = 0;
  entries_.clear();
  bytes_.clear();
}

}  // namespace inloop::detail::columns
