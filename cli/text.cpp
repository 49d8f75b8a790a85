// Building messages and tables.
#include "text.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <iomanip>
#include <system_error>

namespace inloop::cli {
namespace {

std::string escaped(std::string_view name, std::string_view also) {
  std::string result;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      result += text('\\', std::oct, std::setw(3), std::setfill('0'), unsigned{byte});
      continue;
    }
    if (also.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return text(std::setprecision(value < 999.5 ? 3 : 9), value, " ", *unit);
}

}  // namespace

std::string shown(std::string_view name) { return escaped(name, ""); }
std::string in_quotes(std::string_view name) { return '"' + escaped(name, "\"\\") + '"'; }

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string result;
  for (std::size_t i = 0; i < items.size(); ++i) result.append(i == 0 ? "" : separator).append(items[i]);
  return result;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 40;
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) items.push_back(in_quotes(names[i]));
  if (names.size() > most) items.push_back(text("and ", names.size() - most, " more"));
  return names.empty() ? "none" : joined(items);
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

std::string trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string::npos ? "" : std::string(text.substr(first, text.find_last_not_of(space) + 1 - first));
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string contents;
  for (std::array<char, 65536> block; file.read(block.data(), block.size()), file.gcount() > 0;) {
    contents.append(block.data(), file.gcount());
  }
  if (!file.eof()) fail("cannot read ", in_quotes(path), ": ", std::generic_category().message(errno));
  return contents;
}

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
