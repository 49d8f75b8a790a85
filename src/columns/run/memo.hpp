// The scores of the rows that an event has had so far, so that a variation runs only the rows that it changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inloop::detail::columns {

/// A map from bytes to bytes which, unlike the standard one, is emptied and filled again without allocating.
class Memo {
 public:
  /// The value lasts until the next add().
  std::optional<std::string_view> find(std::string_view key) const;
  /// If the key is there already, returns its value instead. Adds nothing once the memo is full.
  std::optional<std::string_view> add(std::string_view key, std::string_view value);
  void clear();

 private:
  struct Entry {
    std::size_t slot;
    std::size_t start;
    std::size_t key_size;
    std::size_t value_size;
  };

  std::string_view key_of(const Entry& entry) const { return {bytes_.data() + entry.start, entry.key_size}; }
  std::string_view value_of(const Entry& entry) const {
    return {bytes_.data() + entry.start + entry.key_size, entry.value_size};
  }
  /// That of the key, or the empty one where it would go.
  std::size_t slot_of(std::string_view key) const;

  std::string bytes_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(64);  ///< 0, or one more than a position in entries_.
};

}  // namespace inloop::detail::columns
