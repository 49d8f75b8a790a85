// A bounds-checked reader of the protobuf wire format.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace inloop::onnx {

static_assert(std::endian::native == std::endian::little, "numbers are copied from the file as they are");

/// Removes one variable-length integer from the front of `rest`.
inline std::uint64_t take_varint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < rest.size() && i < 10; ++i) {
    const auto byte = static_cast<std::uint8_t>(rest[i]);
    value |= std::uint64_t{byte & 0x7fU} << (7 * i);
    if (byte < 0x80) {
      rest.remove_prefix(i + 1);
      return value;
    }
  }
  fail("the file is cut short or corrupt: a number has no end");
}

/// One field of a message. Reading it as what it is not is an error.
struct Field {
  enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

  std::uint32_t number = 0;
  Wire wire = Wire::varint;
  std::string_view payload;  ///< Without the key and the length.
  std::string_view whole;    ///< With them, for copying the field as it is.

  std::int64_t integer() const {
    std::string_view rest = as(Wire::varint);
    return static_cast<std::int64_t>(take_varint(rest));
  }
  float real() const {
    float value = 0;
    std::memcpy(&value, as(Wire::fixed32).data(), sizeof value);
    return value;
  }
  /// A string or a nested message.
  std::string_view bytes() const { return as(Wire::bytes); }

  /// The elements of a repeated field, packed or not, that are `width` (4 or 8) bytes each.
  std::string_view fixed(std::size_t width) const {
    if (wire != Wire::bytes) return as(width == 4 ? Wire::fixed32 : Wire::fixed64);
    if (payload.size() % width != 0) fail("the file is corrupt: a list of numbers ends inside one");
    return payload;
  }
  /// Appends the elements of a repeated integer field, packed or not.
  void append_to(std::vector<std::int64_t>& values) const {
    std::string_view rest = wire == Wire::bytes ? payload : as(Wire::varint);
    while (!rest.empty()) values.push_back(static_cast<std::int64_t>(take_varint(rest)));
  }
  void append_to(std::vector<float>& values) const {
    const std::string_view all = fixed(sizeof(float));
    for (std::size_t at = 0; at < all.size(); at += sizeof(float)) {
      std::memcpy(&values.emplace_back(), all.data() + at, sizeof(float));
    }
  }

 private:
  std::string_view as(Wire expected) const {
    if (wire != expected) fail("the file is corrupt: field ", number, " of a message has the wrong type");
    return payload;
  }
};

/// The fields of a message, in the file's order: `for (const Field& field : Fields(message))`.
class Fields {
 public:
  struct End {};

  explicit Fields(std::string_view message) : rest_(message) { ++*this; }

  Fields begin() const { return *this; }
  static End end() { return {}; }
  bool operator!=(End /*end*/) const { return field_.number != 0; }
  const Field& operator*() const { return field_; }

  [[gnu::always_inline]] Fields& operator++() {
    field_.number = 0;
    if (rest_.empty()) return *this;
    const std::string_view start = rest_;
    const std::uint64_t key = take_varint(rest_);
    if (key < 8 || key > UINT32_MAX) fail("the file is corrupt: a field has an impossible number");
    field_.number = static_cast<std::uint32_t>(key >> 3U);
    field_.wire = static_cast<Field::Wire>(key & 7U);
    const std::uint64_t size = take_size();
    if (size > rest_.size()) {
      fail("the file is cut short or corrupt: a part of ", size, " bytes has only ", rest_.size(), " left");
    }
    field_.payload = {rest_.data(), size};
    rest_.remove_prefix(size);
    field_.whole = {start.data(), start.size() - rest_.size()};
    return *this;
  }

 private:
  std::uint64_t take_size() {
    switch (field_.wire) {
      case Field::Wire::varint: {
        std::string_view after = rest_;
        take_varint(after);
        return rest_.size() - after.size();
      }
      case Field::Wire::fixed64:
        return 8;
      case Field::Wire::fixed32:
        return 4;
      case Field::Wire::bytes:
        return take_varint(rest_);
    }
    fail("the file is corrupt: a field has an unknown encoding");
  }

  std::string_view rest_;
  Field field_;
};

/// The bytes of a message's last field of that number, or none.
inline std::string_view part_of(std::string_view message, std::uint32_t number) {
  std::string_view found;
  for (const Field& field : Fields(message)) {
    if (field.number == number) found = field.bytes();
  }
  return found;
}

}  // namespace inloop::onnx
