// Writing the protobuf wire format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnx/wire.hpp"

namespace inloop::onnx {

inline void put_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

inline void put_key(std::string& out, std::uint32_t number, Field::Wire wire) {
  put_varint(out, number << 3U | static_cast<std::uint32_t>(wire));
}

/// A string, a nested message or a packed list.
inline void put_field(std::string& out, std::uint32_t number, std::string_view payload) {
  put_key(out, number, Field::Wire::bytes);
  put_varint(out, payload.size());
  out += payload;
}

inline void put_integer(std::string& out, std::uint32_t number, std::int64_t value) {
  put_key(out, number, Field::Wire::varint);
  put_varint(out, static_cast<std::uint64_t>(value));
}

}  // namespace inloop::onnx
