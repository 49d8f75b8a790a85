// Building messages.
#include "core/text.hpp"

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
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result;
  while (!name.empty()) {
    const std::size_t length = printable_length(name);
    const auto byte = static_cast<unsigned char>(name[0]);
    result +=
        length ? std::string(name.substr(0, length)) : std::string{'\\', 'x', digits[byte / 16], digits[byte % 16]};
    name.remove_prefix(length ? length : 1);
  }
  return result;
}

std::string quote(std::string_view name) { return text("\"", printable(name), "\""); }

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
