// Memory for a tensor whose type is known only at run time.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/storage.hpp"
#include "inloop/tensor.hpp"

namespace inloop {

/// Room for elements of any type, strings included.
class ElementStorage {
 public:
  /// Never null. `count` elements must not overflow a size in bytes.
  void* reserve(ElementType type, std::size_t count) {
    if (type == ElementType::string) {
      strings_.resize(std::max({count, strings_.size(), std::size_t{1}}));
      return strings_.data();
    }
    numbers_.reserve(count * element_size(type));
    return numbers_.data();
  }

  /// Whether numbers of so many bytes fit as it is.
  bool holds_numbers(std::size_t bytes) const { return bytes <= numbers_.capacity(); }

  /// In bytes.
  std::size_t capacity() const { return numbers_.capacity() + strings_.size() * sizeof(std::string); }

  /// Returns to an earlier capacity, or if even that cannot be had, to none. The contents are lost.
  void shrink(std::size_t bytes) noexcept {
    const bool held_numbers = strings_.empty();
    *this = {};
    try {
      if (held_numbers && bytes != 0) numbers_.reserve(bytes);
    } catch (const std::exception&) {
      return;
    }
  }

 private:
  Storage numbers_;
  std::vector<std::string> strings_;
};

}  // namespace inloop
