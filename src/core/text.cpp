// Building messages, and taking text apart.
#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "inloop/system.hpp"
#include "inloop/value_info.hpp"

namespace inloop {
namespace {

/// The length of the printable character that starts `rest`, or 0.
std::size_t printable_length(std::string_view rest) {
  const auto byte = [&](std::size_t i) { return i < rest.size() ? static_cast<unsigned char>(rest[i]) : 0U; };
  const unsigned lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  unsigned code = lead & (0xffU >> (length + 1));
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
    code = (code << 6U) | (byte(i) & 0x3fU);
  }
  const unsigned least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

}  // namespace

std::string printable(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    const std::size_t length = printable_length(name);
    result += length ? std::string(name.substr(0, length)) : "\\x" + hexadecimal(name.substr(0, 1));
    name.remove_prefix(length ? length : 1);
  }
  return result;
}

std::string quote(std::string_view name) { return text("\"", printable(name), "\""); }

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 40;
  if (names.size() <= most) return names.empty() ? "none" : join(names, quote);
  return text(listed({names.begin(), names.begin() + most}), ", and ", names.size() - most, " more");
}

std::string to_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string hexadecimal(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result;
  for (const unsigned char byte : bytes) result += {digits[byte / 16], digits[byte % 16]};
  return result;
}

std::string_view text_of_file(std::string_view bytes) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  return bytes.substr(std::min(bytes.find_first_not_of(white_space), bytes.size()));
}

std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> items(1);
  for (const char c : list) {
    if (c == separator) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

std::string to_string(const Shape& shape) {
  return text("[", join(shape, [](std::int64_t length) { return text(length); }), "]");
}

std::string to_string(const ValueInfo& info) {
  const auto show = [](const Dimension& axis) {
    if (axis.is_fixed()) return text(axis.length);
    return axis.name.empty() ? "?" : printable(axis.name);
  };
  std::string result = text(info.type, "[", info.has_shape ? join(info.shape, show) : "...", "]");
  if (info.kind == ValueKind::sparse_tensor) result = "sparse " + result;
  if (info.kind == ValueKind::sequence) result = "sequence of " + result;
  if (info.kind == ValueKind::map) result = "map of " + result;
  return info.optional ? "optional " + result : result;
}

std::string to_string(Engine engine) {
  if (engine == Engine::automatic) return "auto";
  return engine == Engine::native ? "native" : "ort";
}

std::string to_string(InstructionSet set) {
  switch (set) {
    case InstructionSet::neon:
      return "neon";
    case InstructionSet::avx2:
      return "avx2";
    case InstructionSet::avx512:
      return "avx512";
    default:
      return "portable";
  }
}

std::string to_string(Precision precision) { return precision == Precision::fast ? "fast" : "exact"; }

std::string version() { return INLOOP_VERSION; }

}  // namespace inloop
