// Numbers, tables and string literals, as the command prints them.
#include "display.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"

namespace inloop::cli {
namespace {

std::string formatted(double value, std::chars_format format, int digits) {
  std::array<char, 400> letters{};
  return {letters.data(), std::to_chars(letters.data(), letters.data() + letters.size(), value, format, digits).ptr};
}

std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return text(rounded(value, value < 999.5 ? 3 : 9), " ", *unit);
}

}  // namespace

std::string literal(std::string_view name) {
  std::string result = "\"";
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      result += text('\\', byte / 64, byte / 8 % 8, byte % 8);
    } else {
      result += text(c == '"' || c == '\\' ? "\\" : "", c);
    }
  }
  return result + '"';
}

std::string rounded(double value, int digits) { return formatted(value, std::chars_format::general, digits); }
std::string fixed(double value, int digits) { return formatted(value, std::chars_format::fixed, digits); }
std::string show_seconds(double seconds) { return scaled(seconds * 1e9, 1000, {"ns", "us", "ms", "s"}); }
std::string show_bytes(double bytes) { return scaled(bytes, 1024, {"bytes", "KiB", "MiB", "GiB"}); }

std::string table(const Rows& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string result;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) line.append(row[i]).append(widths[i] - row[i].size() + 2, ' ');
    result.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return result;
}

}  // namespace inloop::cli
