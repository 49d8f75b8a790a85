// How a TTree stores one kind of number.
#pragma once

#include <cstdint>
#include <optional>

#include "apply/values.hpp"

class TStreamerElement;

namespace inloop::cli {

class StoredNumber {
 public:
  /// `type` is an EDataType. `packing` holds the range and the bits of a Float16_t or a Double32_t, and may be null.
  /// Nothing if that is no number.
  static std::optional<StoredNumber> of(int type, TStreamerElement* packing = nullptr);

  ElementType element() const { return element_; }
  /// Bytes in the file.
  std::int64_t size() const { return size_; }
  /// Appends `count` numbers to `values`.
  void unpack(const char* stored, std::int64_t count, Values& values) const;
  /// The number at `stored`, as a length.
  std::int64_t as_length(const char* stored) const;

 private:
  StoredNumber(ElementType element, bool is_packed, TStreamerElement* packing);

  ElementType element_;
  bool is_packed_;
  TStreamerElement* packing_;
  std::int64_t size_;
};

/// One of the numbers of `values`, as a length. Negative if it cannot be one.
std::int64_t length_at(const Values& values, std::size_t position);

}  // namespace inloop::cli
